"""Writes that would change nothing. They are answered with how things stand, and never reported as done."""

from collections.abc import Callable
from typing import Any

from core.errors import Problem
from core.tools.context import Context
from core.tools.declare import Outcome
from core.tools.foresight import foreseen

ALREADY_SO = "ALREADY_SO"
DONE_EARLIER = "An earlier action of this request leaves #{} as asked."

# Given an issue or pull request as the issues API has it: a sentence if the write would leave it as it is.
Check = Callable[[dict[str, Any]], str | None]


def already_so(sentence: str) -> Problem:
    """For `plan` and `grounds` to raise."""
    return Problem(ALREADY_SO, sentence, "Nothing was changed.")


def unchanged(sentence: str) -> Outcome:
    """For `execute` to return."""
    return Outcome(note=f"{sentence} Nothing was changed.", data={"unchanged": True})


def require_change(context: Context, number: int | None, check: Check) -> None:
    issue = context.seen_issue(number)
    if check(foreseen(context, issue)):
        raise already_so(check(issue) or DONE_EARLIER.format(issue["number"]))


def if_unchanged(context: Context, number: int | None, check: Check) -> Outcome | None:
    """The outcome of a write that would change nothing, or None if it is needed."""
    if not check(_as_known(context, context.number(number))):
        return None
    # What is known may be out of date, so GitHub is asked before the write is called off.
    sentence = check(context.issue(number))
    return unchanged(sentence) if sentence else None


def _as_known(context: Context, number: int) -> dict[str, Any]:
    thread = context.request.thread
    if thread is None or not context.is_own(number):
        return dict(context.seen_issue(number))
    return {
        "state": thread.state,
        "labels": [{"name": name} for name in thread.labels],
        "assignees": [{"login": login} for login in thread.assignees],
    }
