"""What a merge rests on: its reviews, its checks, and what GitHub says of it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from core.domain.roles import Role
from core.parallel import parallel
from core.tools.context import Context
from core.tools.declare import Ground
from core.tools.show import names

MOST_NAMED = 20


def verdicts(context: Context, number: int) -> dict[str, str]:
    """Each reviewer's standing APPROVED or CHANGES_REQUESTED. A later review that only comments leaves it as it is."""
    latest = {
        review["user"]["login"]: review["state"]
        for review in context.api.every("pulls/{}/reviews", number)
        if review["user"] and review["state"] in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    }
    return {login: state for login, state in latest.items() if state != "DISMISSED"}


def writes(context: Context, login: str) -> bool:
    """Whether a review counts. On a public repository anyone can leave one."""
    return not login.endswith("[bot]") and context.role_of(login) >= Role.WRITE


def review_grounds(context: Context, number: int) -> list[Ground]:
    reviews = context.once(verdicts, number)
    counted = parallel(*(partial(writes, context, login) for login in reviews))
    approvers, others, grounds = [], [], []
    for (login, verdict), counts in zip(reviews.items(), counted, strict=True):
        if not counts:
            others.append(f"{names([login])} {'approved' if verdict == 'APPROVED' else 'asked for changes'}")
        elif verdict == "APPROVED":
            approvers.append(login)
        else:
            text = f"{names([login])} has requested changes."
            grounds.append(Ground(name=f"changes requested by {login}", text=text, against=True))

    approved = f"Approving reviews: {_listed(sorted(approvers)) or 'none'}."
    grounds.append(Ground(name="approvals", text=approved))
    grounds += [Ground(name=f"approved by {login}", value=True, text=approved) for login in approvers]
    if others:
        text = f"Not counted, as a bot or without write access: {', '.join(others[:MOST_NAMED])}."
        grounds.append(Ground(name="other reviews", text=text))
    return grounds


def check_grounds(states: dict[str, str]) -> Iterator[Ground]:
    """A failed check is also one that has not passed, so running it again raises no new objection."""
    failed = [name for name, state in states.items() if state == "failed"]
    running = [name for name, state in states.items() if state == "pending"]
    have_failed = f"Checks have failed: {_listed(failed)}."
    are_running = f"Checks are still running: {_listed(running)}."
    for name in failed:
        yield Ground(name=f"failed: {name}", text=have_failed, against=True)
        yield Ground(name=f"not passed: {name}", text=have_failed, against=True)
    for name in running:
        yield Ground(name=f"not passed: {name}", text=are_running, against=True)
    passed = len(states) - len(failed) - len(running)
    yield Ground(name="checks", text=f"Checks: {passed} of {len(states)} passed." if states else "Checks: none.")


def state_grounds(pull: dict[str, Any], automatic: bool) -> Iterator[Ground]:
    """Auto-merge is for what is blocked, so there that is no objection."""
    number, state = pull["number"], pull.get("mergeable_state")
    if state == "blocked":
        text = f"GitHub reports #{number} as blocked: a required review or check is missing."
        yield Ground(name="blocked", text=text, against=not automatic)
    if state == "behind":
        yield Ground(name="behind", text=f"#{number} is behind its base.", against=True)


def _listed(values: list[str]) -> str:
    more = f" and {len(values) - MOST_NAMED} more" if len(values) > MOST_NAMED else ""
    return names(values[:MOST_NAMED]) + more
