"""A shortcut with `who` lends the config's authority to someone who has none: for that sentence, on that thread."""

import time

from core.commands import shortcuts
from core.commands.grammar import read_comment
from core.commands.scene import scene_of
from core.domain.request import Grant
from core.errors import Problem
from core.flows.meaning import meaning_of
from core.flows.outsider_conflicts import conflict
from core.run import Run
from core.store import key_values
from core.store.database import Tx

MOST_FOR_ONE = 10  # uses an hour by one person in a repository
MOST_FOR_ALL = 100
ANSWERED_PAST_THE_LIMIT = 1  # uses that are told of the limit. Further ones are ignored.
_HOUR = 3600


def lend_authority(run: Run) -> bool:
    """If the comment plainly gives shortcuts that are open to its sender, and nothing else, make them the request.

    The sender's own words go no further than this.
    """
    request = run.request
    given = list(dict.fromkeys(_open_shortcuts_given(run)))
    if not given:
        return False
    request.text = "\n".join(given)
    request.shortcuts = [run.repo.config.shortcuts[name].do for name in given]
    request.mentions = []
    request.grant = Grant(allow=[], labels=[], is_lent=True)
    return True


def lend_to_triager(run: Run) -> None:
    """Mark the request as an open shortcut, if a contributor in the sender's place would get all that it asks for."""
    if not _open_shortcuts_given(run):
        return
    meaning = meaning_of(run)
    if conflict(run, meaning.calls) is None:
        run.request.shortcuts = meaning.shortcuts
        run.request.is_open_shortcut = True


def _open_shortcuts_given(run: Run) -> list[str]:
    """Their names. Empty if the comment is unsure, or asks for anything else as well."""
    request = run.request
    open_ones = shortcuts.open_to_sender(run.repo.config, request)
    if not open_ones or request.doubt or run.repo.config_problem:
        return []
    scene = scene_of(request, labels=list, has_model=False, shortcuts=open_ones)
    try:
        reading = read_comment(request.text, request.mentions, scene)
    except Problem:
        return []
    if reading is None or reading.doubt:
        return []
    given = shortcuts.names_in(reading.calls)
    return given if len(given) == len(reading.calls) else []


def count_use(run: Run) -> int:
    """How far past the limit of the last hour this use is. 0 if it is within it."""
    return run.services.database.write(_count_use, run)


def obstacle(run: Run, past_the_limit: int) -> Problem | None:
    """Why the sentence is not run for this person. That refuses all of it."""
    if past_the_limit:
        cause = f"One person can use {MOST_FOR_ONE} shortcuts an hour here, and all contributors {MOST_FOR_ALL}."
        return Problem("RATE_LIMITED", cause, "Try again in an hour. Until then, further ones get no reply.")
    return conflict(run, meaning_of(run).calls)


def _count_use(tx: Tx, run: Run) -> int:
    """A job that is tried again counts once. A use that gets no reply does not count, so it costs others nothing."""
    key = f"shortcuts:{run.request.repository.id}"
    sender = run.request.sender.lower()
    now = time.time()
    uses = [use for use in key_values.get(tx, key) or [] if use["at"] > now - _HOUR]
    earlier = [use for use in uses if use["job"] < run.job.id]
    by_sender = 1 + sum(use["sender"] == sender for use in earlier)
    by_all = 1 + len(earlier)
    past_the_limit = max(by_sender - MOST_FOR_ONE, by_all - MOST_FOR_ALL, 0)
    is_counted = any(use["job"] == run.job.id for use in uses)
    if past_the_limit <= ANSWERED_PAST_THE_LIMIT and not is_counted:
        key_values.put(tx, key, [*uses, {"job": run.job.id, "sender": sender, "at": now}])
    return past_the_limit
