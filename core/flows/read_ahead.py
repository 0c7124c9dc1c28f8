"""A repository sees a few requests a day, so most find nothing cached. Their reads are made together, not in turn."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from core.tools.builtin import issue_types, merging
from core.tools.catalog import tools
from core.tools.context import Context
from core.tools.declare import Write
from core.tools.evidence import thread_events
from core.tools.grounds import find_pull
from core.tools.milestones import milestones
from core.tools.prepare import parse

_MOST_WORDS_IN_A_NAME = 3  # of a shortcut, as far as reading ahead goes
_MERGES = ("merge_pull_request", "merge_when_green")
_PLANNED_FROM_THE_ISSUE = (
    "update_issue",
    "set_milestone",
    "set_issue_type",
    "unassign_all",
    "pin_issue",
    "unpin_issue",
)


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
    # A few words that are no command may be a shortcut. Only the config can tell, and most shortcuts set a label.
    if not glance.calls and len(request.text.split()) <= _MOST_WORDS_IN_A_NAME:
        glance.needs_labels = True
    return glance


def read_role_and_ahead(run: Run) -> Role:
    """Two round trips: all the tokens, and then the sender's role beside all that the request will probably need."""
    glance = glance_at(run.request)
    writes: list[Collection[str]] = [replies_of(run).permissions]
    reads: list[Callable[[], object]] = [run.repo.read_config]
    if glance.needs_labels:
        reads.append(run.repo.labels)
    for call in glance.calls:
        writes += _permissions_for(call)
        if call.args.get("number") == run.request.number or call.name in _MERGES:
            reads += _reads_for(call, run.context_under(Config()))

    run.services.github.mint_ahead(run.request.repository, *writes)
    attempts = [partial(_if_possible, read) for read in reads]
    role: Role = parallel(partial(run.repo.role_of, run.request.sender), *attempts)[0]
    return role


def read_role_and_config(run: Run) -> Role:
    """For a sender who is probably an outsider. The config may open a shortcut to them, so it is needed either way."""
    run.services.github.mint_ahead(run.request.repository)
    role: Role = parallel(partial(run.repo.role_of, run.request.sender), partial(_if_possible, run.repo.read_config))[0]
    return role


def read_ahead_for_shortcuts(run: Run) -> None:
    """Once an outsider's shortcuts are let in, one round trip: the write token, the thread and its history."""
    request = run.request
    reads: list[Callable[[], object]] = [
        partial(run.services.github.mint_ahead, request.repository, replies_of(run).permissions)
    ]
    sentences = [run.repo.config.shortcuts[name].do for name in request.text.splitlines()]
    if any(glance_at(replace(request, text=sentence)).needs_labels for sentence in sentences):
        reads.append(run.repo.labels)
    if request.thread and request.thread.kind != "discussion":
        number = request.thread.number
        reads += [partial(run.context.seen_issue, number), partial(run.context.once, thread_events, number)]
    parallel(*(partial(_if_possible, read) for read in reads))


def _permissions_for(call: Call) -> list[Collection[str]]:
    """Those of each token that a command needs before its sender sees anything."""
    if call.name in _MERGES:
        return [PUSH, CheckRun.permissions]
    with suppress(Problem):
        tool = parse(call.name, call.args) if call.name in tools() else None
        if isinstance(tool, Write) and tool.risk == 1:
            return [tool.token_permissions()]
    return []


def _reads_for(call: Call, context: Context) -> Iterator[Callable[[], object]]:
    """What a command's plan will read, as far as its words tell."""
    number = call.args.get("number")
    if number is None:
        return
    if call.name in _MERGES:
        yield partial(merging.read_ahead, context, number)
    if call.name in _PLANNED_FROM_THE_ISSUE:
        yield partial(context.seen_issue, number)
    if call.name == "update_pull_request":
        yield partial(context.once, find_pull, number)
    if call.name == "set_milestone" and call.args.get("title"):
        yield partial(context.once, milestones, "open")
    if call.name == "set_issue_type" and call.args.get("name"):
        yield partial(context.once, issue_types.listed_types)


def _if_possible(read: Callable[[], object]) -> None:
    """A read that fails is made again where it is needed, and its failure is reported there."""
    with suppress(Problem, RetryLater, Unavailable):
        read()
