"""Commands that give a standing order: a tool call, with the condition that it waits for."""

import time
from collections.abc import Iterator
from typing import Literal

from core.actions.receipt.render import render, utc
from core.domain.call import Call
from core.domain.orders import DAY, MOST_DAYS_AHEAD
from core.domain.when import When
from core.errors import Problem
from core.run import Run
from core.text.times import moment_of


def merge_when_green(run: Run, number: int, method: str | None = None, message: str | None = None) -> Iterator[Call]:
    yield Call("merge_pull_request", {"number": number, "method": method, "message": message}, When(kind="green"))


def close_later(
    run: Run, number: int, time: str, reason: str, unless: Literal["author", "anyone"] | None = None
) -> Iterator[Call]:
    when = When(kind="time", at=_moment(run, time), unless=unless)
    yield Call("close_issue", {"number": number, "reason": reason}, when)


def remind(run: Run, number: int | None, time: str, about: str = "") -> Iterator[Call]:
    """The reminder is a comment that mentions whoever asked for it."""
    request = run.request
    if request.is_automation:
        raise Problem("REFUSED", "An automation has nobody to remind.", "Remove that from the config.")
    when = When(kind="time", at=_moment(run, time), about=about)
    body = render("reminder", giver=request.sender, asked_at=request.at, about=about)
    if number is None and request.thread and request.thread.kind == "discussion":
        yield Call("add_discussion_comment", {"number": request.thread.number, "body": body}, when)
    else:
        yield Call("add_issue_comment", {"number": number, "body": body}, when)


def _moment(run: Run, words: str) -> float:
    """Counted from when the request was written, however late it is read."""
    asked_at = min(run.request.at, time.time())
    moment = moment_of(words, asked_at)
    if moment is None:
        raise Problem("VALIDATION_FAILED", "There is no such day or time.", "Write a date as YYYY-MM-DD.")
    if moment <= asked_at:
        raise Problem("VALIDATION_FAILED", f"{utc(moment)} has passed.", "Name a time that is still to come.")
    if moment > asked_at + MOST_DAYS_AHEAD * DAY:
        cause = f"A standing order can be at most {MOST_DAYS_AHEAD} days ahead."
        raise Problem("VALIDATION_FAILED", cause, "Name an earlier time.")
    return moment
