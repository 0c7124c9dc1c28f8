"""A shortcut with `who` lends the config's authority to someone who has none: for that sentence, on that thread."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import structlog

from core.commands import shortcuts
from core.commands.grammar import read_comment
from core.commands.scene import scene_of
from core.domain.call import Call
from core.domain.request import Grant
from core.domain.roles import Role
from core.errors import Problem
from core.flows.late.reread import is_person
from core.flows.late.reversal import Change, change_of_event, changes_of_calls
from core.flows.meaning import meaning_of
from core.run import Run
from core.store import key_values, own_writes
from core.store.database import Tx
from core.text.label_names import matching
from core.text.timestamps import seconds_of
from core.tools.context import Context
from core.tools.show import names

log = structlog.get_logger()

MOST_FOR_ONE = 10  # uses an hour by one person in a repository
MOST_FOR_ALL = 100
_HOUR = 3600
_ASK_A_MAINTAINER = "Ask a maintainer."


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


def would_be_lent(run: Run) -> bool:
    """Whether a contributor in the sender's place would get all that the comment asks for."""
    return bool(_open_shortcuts_given(run)) and _conflict(run) is None


def _open_shortcuts_given(run: Run) -> list[str]:
    """Their names. Empty if the comment is unsure, or asks for anything else as well."""
    request = run.request
    open_ones = shortcuts.open_to_sender(run.repo.config, request)
    if not open_ones or request.doubt or run.repo.config_problem:
        return []
    try:
        reading = read_comment(request.text, request.mentions, scene_of(request, list, False, open_ones))
    except Problem:
        return []
    if reading is None or reading.doubt:
        return []
    given = shortcuts.names_in(reading.calls)
    return given if len(given) == len(reading.calls) else []


def is_within_rate(run: Run) -> bool:
    """Past the limit a person is told once, by `obstacle`, and then ignored."""
    uses_by_sender, uses_by_all = run.services.database.write(_count_use, run)
    is_within = uses_by_sender <= MOST_FOR_ONE + 1 and uses_by_all <= MOST_FOR_ALL + 1
    if not is_within:
        log.info("dropped", why="Too many shortcuts from outsiders", url=run.request.source.url)
    return is_within


def obstacle(run: Run) -> Problem | None:
    """Why the sentence is not run for this person. That refuses all of it."""
    uses_by_sender, uses_by_all = run.services.database.write(_count_use, run)
    if uses_by_sender > MOST_FOR_ONE or uses_by_all > MOST_FOR_ALL:
        cause = f"One person can use {MOST_FOR_ONE} shortcuts an hour here, and all contributors {MOST_FOR_ALL}."
        return Problem("RATE_LIMITED", cause, "Try again in an hour. Until then, further ones get no reply.")
    return _conflict(run)


def _conflict(run: Run) -> Problem | None:
    calls = meaning_of(run).calls
    number = run.request.number
    wanted = changes_of_calls(calls, number)
    if not wanted:
        return None
    return _held_by_another(run, wanted) or _undoing_a_maintainer(run, wanted)


def _count_use(tx: Tx, run: Run) -> tuple[int, int]:
    """Which use of the last hour this is: of its sender's, and of everyone's. Each job counts once."""
    key = f"shortcuts:{run.request.repository.id}"
    sender = run.request.sender.lower()
    now = time.time()
    uses = [use for use in key_values.get(tx, key) or [] if use["at"] > now - _HOUR]
    earlier = [use for use in uses if use["job"] < run.job.id]
    by_sender = 1 + sum(use["sender"] == sender for use in earlier)
    by_all = 1 + len(earlier)
    is_ignored = by_sender > MOST_FOR_ONE + 1 or by_all > MOST_FOR_ALL + 1
    if not is_ignored and all(use["job"] != run.job.id for use in uses):
        key_values.put(tx, key, [*uses, {"job": run.job.id, "sender": sender, "at": now}])
    return by_sender, by_all


def _held_by_another(run: Run, wanted: Sequence[Change]) -> Problem | None:
    sender = run.request.sender.lower()
    assignments = [change for change in wanted if change.what == "assignee"]
    takes_it = any(change.becomes == "on" and change.name.lower() == sender for change in assignments)
    if not takes_it:
        return None
    assignees = [user["login"] for user in run.context.seen_issue(None)["assignees"]]
    if not assignees or sender in map(str.lower, assignees):
        return None
    return Problem("REFUSED", f"#{run.request.number} is already assigned to {names(assignees)}.", _ASK_A_MAINTAINER)


def _undoing_a_maintainer(run: Run, wanted: Sequence[Change]) -> Problem | None:
    number = run.context.number(None)
    guarded = [change for change in wanted if not _is_the_senders_to_make(run, change, wanted)]
    if not guarded:
        return None
    latest = {}
    for event in run.context.once(thread_events, number):
        if made := change_of_event(event, number):
            latest[made.what, made.name.lower()] = made, event
    for made, event in latest.values():
        if any(_undoes(change, made) for change in guarded) and _by_a_maintainer(run, number, made, event):
            cause = f"That would undo a maintainer's change to the {made.what} of #{number}."
            return Problem("REFUSED", cause, _ASK_A_MAINTAINER)
    return None


def thread_events(context: Context, number: int) -> list[dict[str, Any]]:
    return list(context.api.every("issues/{}/events", number))


def _undoes(change: Change, made: Change) -> bool:
    replaces_it = change.what == made.what and change.what in ("title", "milestone", "type")
    return replaces_it or change.opposes(made)


def _is_the_senders_to_make(run: Run, change: Change, wanted: Sequence[Change]) -> bool:
    """Anyone may give up their own assignment. And swapping one label for another hands a turn back."""
    if change.what == "assignee":
        return change.becomes == "off" and change.name.lower() == run.request.sender.lower()
    if change.what != "label":
        return False
    labels = [other for other in wanted if other.what == "label"]
    present = [label["name"] for label in run.context.seen_issue(None)["labels"]]
    takes_one_off = any(other.becomes == "off" and matching(other.name, present) for other in labels)
    return takes_one_off and any(other.becomes == "on" for other in labels)


def _by_a_maintainer(run: Run, number: int, made: Change, event: dict[str, Any]) -> bool:
    """What the app did counts as a maintainer's, unless the journal shows that the config alone caused it."""
    actor = event.get("assigner") or event["actor"]  # for an assignment, GitHub may give the assignee as the actor
    if not run.context.wrote(actor):
        return actor is not None and is_person(actor) and run.context.role_of(actor["login"]) >= Role.TRIAGE
    at = seconds_of(event["created_at"])
    for write in run.services.database.read(own_writes.latest_first, run.request.repository.id, number, at):
        changes = changes_of_calls([Call(write.plan.tool, write.plan.arguments)], number)
        if _in_lower_case(made) in map(_in_lower_case, changes):
            return write.was_approved or not write.request.is_by_config
    return True


def _in_lower_case(change: Change) -> Change:
    return replace(change, name=change.name.lower())
