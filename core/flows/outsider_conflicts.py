"""An outsider's shortcut may not take a thread from whoever holds it, nor undo what a maintainer did."""

from collections.abc import Sequence
from typing import Any

from core.domain.call import Call
from core.domain.roles import Role
from core.errors import Problem
from core.flows.late.reread import is_person
from core.flows.late.reversal import ANYONE, Change, change_of_event, changes_of_calls
from core.run import Run
from core.store import own_writes
from core.text.timestamps import seconds_of
from core.tools.evidence import thread_events
from core.tools.label_policy import says_whose_turn_it_is
from core.tools.show import names

_ASK_A_MAINTAINER = "Ask a maintainer."
_HOLDS_ONE_VALUE = ("title", "milestone", "type")


def conflict(run: Run, calls: Sequence[Call]) -> Problem | None:
    """Why the sender may not have these commands, if so. They are all about the request's own thread."""
    number = run.request.number
    wanted = changes_of_calls(calls, number)
    if number is None or not wanted:
        return None
    issue = run.context.seen_issue(number)
    if holders := _pushed_aside(run.request.sender.lower(), wanted, issue):
        return Problem("REFUSED", f"#{number} is already assigned to {names(holders)}.", _ASK_A_MAINTAINER)

    # Unassigning others was refused above. That leaves the sender's own assignment, which anyone may give up.
    wanted = [change for change in wanted if (change.what, change.becomes) != ("assignee", "off")]
    if _changes_the_reason(calls, issue):
        wanted.append(Change(number, "state", "open"))  # it amounts to reopening, and closing again
    undone = _maintainers_changes_undone(run, number, wanted)
    if not undone or _hands_the_turn_back(run, issue, wanted, undone):
        return None
    cause = f"That would undo a maintainer's change to the {undone[0].what} of #{number}."
    return Problem("REFUSED", cause, _ASK_A_MAINTAINER)


def _pushed_aside(sender: str, wanted: Sequence[Change], issue: dict[str, Any]) -> list[str]:
    """The assignees who would lose the thread: by being unassigned, or by the sender or the author joining them."""
    assignees = [user["login"] for user in issue["assignees"]]
    others = [login for login in assignees if login.lower() != sender]
    author = (issue["user"] or {}).get("login", "").lower()
    newcomers = _assignees(wanted, "on") - {login.lower() for login in assignees}
    unassigned = _assignees(wanted, "off")
    if newcomers & {sender, author} or ANYONE in unassigned:
        return others
    return [login for login in others if login.lower() in unassigned]


def _assignees(wanted: Sequence[Change], becomes: str) -> set[str]:
    return {change.name.lower() for change in wanted if (change.what, change.becomes) == ("assignee", becomes)}


def _changes_the_reason(calls: Sequence[Call], issue: dict[str, Any]) -> bool:
    if issue["state"] != "closed" or "pull_request" in issue:
        return False
    reasons = [call.args.get("reason") for call in calls if call.name == "close_issue"]
    return any(reason not in (None, issue.get("state_reason")) for reason in reasons)


def _maintainers_changes_undone(run: Run, number: int, wanted: Sequence[Change]) -> list[Change]:
    """Of each label, person or other subject, only the thread's latest event counts."""
    if not wanted:
        return []
    latest = {}
    for event in run.context.once(thread_events, number):
        if made := change_of_event(event, number):
            latest[_subject(made)] = made, event
    return [
        made
        for made, event in latest.values()
        if any(_undoes(change, made) for change in wanted) and _by_a_maintainer(run, number, made, event)
    ]


def _subject(change: Change) -> tuple[str, str]:
    return change.what, change.name.lower()


def _undoes(change: Change, made: Change) -> bool:
    replaces_it = change.what == made.what and change.what in _HOLDS_ONE_VALUE
    return replaces_it or change.opposes(made)


def _by_a_maintainer(run: Run, number: int, made: Change, event: dict[str, Any]) -> bool:
    """What the app did counts as a maintainer's, unless the journal shows that the config alone caused it."""
    actor = event.get("assigner") or event["actor"]  # for an assignment, GitHub may give the assignee as the actor
    if not run.context.wrote(actor):
        return actor is not None and is_person(actor) and run.context.role_of(actor["login"]) >= Role.TRIAGE
    at = seconds_of(event["created_at"])
    for write in run.services.database.read(own_writes.latest_first, run.request.repository.id, number, at):
        changes = changes_of_calls([Call(write.plan.tool, write.plan.arguments)], number)
        if _subject(made) in map(_subject, changes):
            return write.was_approved or not write.request.is_by_config
    return True


def _hands_the_turn_back(run: Run, issue: dict[str, Any], wanted: Sequence[Change], undone: Sequence[Change]) -> bool:
    """The one exception. A maintainer passes a thread to its author with a label, such as `waiting-on-author`.

    The author may swap that one label for another, even for the one that the maintainer took off in its place.
    """
    if not run.context.opened_by_requester(issue) or any(made.what != "label" for made in undone):
        return False
    put_on = [made.name for made in undone if made.becomes == "on"]
    taken_off = [made.name for made in undone if made.becomes == "off"]
    is_a_swap = any((change.what, change.becomes) == ("label", "on") for change in wanted)
    return is_a_swap and len(put_on) == 1 and len(taken_off) <= 1 and says_whose_turn_it_is(put_on[0])
