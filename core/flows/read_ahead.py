"""A repository sees a few requests a day, so most find nothing cached. Their reads are made together, not in turn."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from core.actions.reply_targets import CheckRun, replies_of
from core.commands.grammar import read_comment
from core.commands.scene import scene_of
from core.domain.call import Call
from core.domain.config import Config
from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem, RetryLater, Unavailable
from core.github.app import PUSH
from core.parallel import parallel
from core.run import Run
from core.tools.builtin import merging


@dataclass
class Glance:
    """A reading of a request that asks GitHub nothing, and so may miss commands that name a label."""

    calls: list[Call] = field(default_factory=list)
    needs_labels: bool = False


def glance_at(request: Request) -> Glance:
    glance = Glance()

    def no_labels() -> list[str]:
        glance.needs_labels = True
        return []

    with suppress(Problem):
        reading = read_comment(request.text, request.mentions, scene_of(request, no_labels))
        glance.calls = reading.calls if reading else []
    return glance


def read_role_and_ahead(run: Run) -> Role:
    """Two round trips: all the tokens, and then the sender's role beside all that the request will probably need."""
    glance = glance_at(run.request)
    writes: list[Collection[str]] = [replies_of(run).permissions]
    reads: list[Callable[[], object]] = [run.repo.read_config]
    if glance.needs_labels:
        reads.append(run.repo.labels)
    merge = next((call for call in glance.calls if call.name == "merge_pull_request"), None)
    if merge:
        writes += [PUSH, CheckRun.permissions]
        reads.append(partial(merging.read_ahead, run.context_under(Config()), merge.args["number"]))

    run.services.github.mint_ahead(run.request.repository, *writes)
    attempts = [partial(_if_possible, read) for read in reads]
    role: Role = parallel(partial(run.repo.role_of, run.request.sender), *attempts)[0]
    return role


def _if_possible(read: Callable[[], object]) -> None:
    """A read that fails is made again where it is needed, and its failure is reported there."""
    with suppress(Problem, RetryLater, Unavailable):
        read()
