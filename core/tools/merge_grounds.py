"""What a merge rests on: its reviews, its checks, and what GitHub says of it."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from core.parallel import parallel
from core.tools.builtin.checks import check_runs, states_of, statuses
from core.tools.context import Context
from core.tools.declare import Ground
from core.tools.merge_objections import reply_grounds, writes
from core.tools.replies import reviews
from core.tools.show import names

MOST_NAMED = 20

_UNFINISHED_TITLE = re.compile(
    r"^\W*(?:wip\b|draft[:\])])|[\[(](?:wip|draft|dnm|hold)[\])]|\bdo(?: not|-not|n['\u2019]t)[ -]merge\b",
    re.IGNORECASE,
)


def _deciding_reviews(context: Context, number: int) -> dict[str, list[Any]]:
    """Each reviewer's, oldest first. A review that only comments leaves an earlier verdict as it is."""
    by_reviewer: dict[str, list[Any]] = {}
    for review in context.once(reviews, number):
        if review["user"] and review["state"] in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED"):
            by_reviewer.setdefault(review["user"]["login"], []).append(review)
    return by_reviewer


def verdicts(context: Context, number: int) -> dict[str, str]:
    """Each reviewer's standing APPROVED or CHANGES_REQUESTED."""
    latest = {login: theirs[-1]["state"] for login, theirs in _deciding_reviews(context, number).items()}
    return {login: state for login, state in latest.items() if state != "DISMISSED"}


def review_grounds(context: Context, number: int, head: str) -> list[Ground]:
    standing = context.once(verdicts, number)
    history = _deciding_reviews(context, number)
    counted = parallel(*(partial(writes, context, login) for login in standing))
    approvers = []
    others = []
    grounds = []
    for (login, verdict), counts in zip(standing.items(), counted, strict=True):
        latest = history[login][-1]
        if not counts:
            others.append(f"{names([login])} {'approved' if verdict == 'APPROVED' else 'asked for changes'}")
        elif verdict == "APPROVED":
            approvers.append(login)
            if latest["commit_id"] != head:
                commit = f", {latest['commit_id'][:7]}" if latest["commit_id"] else ""  # a force-push can leave none
                text = f"{names([login])} approved an older commit{commit}, and not the head."
                grounds.append(Ground(name=f"older approval by {login}", text=text))
        else:
            text = f"{names([login])} has requested changes."
            grounds.append(Ground(name=f"changes requested by {login}", text=text, against=True))
            if len(history[login]) > 1:  # each further request is an objection of its own
                grounds.append(Ground(name=f"changes requested in {latest['id']}", text=text, against=True))

    approved = f"Approving reviews: {listed(sorted(approvers)) or 'none'}."
    grounds.append(Ground(name="approvals", text=approved))
    grounds += [Ground(name=f"approved by {login}", value=True, text=approved) for login in approvers]
    if others:
        text = f"Not counted, as a bot or without write access: {', '.join(others[:MOST_NAMED])}."
        grounds.append(Ground(name="other reviews", text=text))
    return grounds


def objections_to_automerge(context: Context, pull: dict[str, Any]) -> list[Ground]:
    """For a label on which another tool merges. That tool waits for running checks, so only failed ones count."""
    number = pull["number"]
    head = pull["head"]["sha"]
    of_reviews, of_replies, runs, reported = parallel(
        partial(review_grounds, context, number, head),
        partial(reply_grounds, context, number),
        partial(context.once, check_runs, head),
        partial(context.once, statuses, head),
    )
    failed = {name: state for name, state in states_of(runs, reported).items() if state == "failed"}
    return [ground for ground in [*of_reviews, *of_replies, *check_grounds(failed)] if ground.against]


def check_grounds(states: dict[str, str]) -> Iterator[Ground]:
    """A failed check is also one that has not passed, so running it again raises no new objection."""
    failed = [name for name, state in states.items() if state == "failed"]
    running = [name for name, state in states.items() if state == "pending"]
    have_failed = f"Checks have failed: {listed(failed)}."
    are_running = f"Checks are still running: {listed(running)}."
    for name in failed:
        yield Ground(name=f"failed: {name}", text=have_failed, against=True)
        yield Ground(name=f"not passed: {name}", text=have_failed, against=True)
    for name in running:
        yield Ground(name=f"not passed: {name}", text=are_running, against=True)
    passed = len(states) - len(failed) - len(running)
    yield Ground(name="checks", text=f"Checks: {passed} of {len(states)} passed." if states else "Checks: none.")


def state_grounds(pull: dict[str, Any], automatic: bool) -> Iterator[Ground]:
    """Auto-merge is for what is blocked, so there that is no objection."""
    number = pull["number"]
    state = pull.get("mergeable_state")
    if state == "blocked":
        text = f"GitHub reports #{number} as blocked: a required review or check is missing."
        yield Ground(name="blocked", text=text, against=not automatic)
    if _UNFINISHED_TITLE.search(pull["title"]):
        yield Ground(name="unfinished", text=f"The title of #{number} says that it is not ready.", against=True)
    if state == "behind":
        yield Ground(name="behind", text=f"#{number} is behind its base.", against=True)


def listed(values: list[str]) -> str:
    more = f" and {len(values) - MOST_NAMED} more" if len(values) > MOST_NAMED else ""
    return names(values[:MOST_NAMED]) + more
