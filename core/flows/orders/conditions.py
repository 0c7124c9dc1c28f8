"""Whether a standing order's condition holds. This only reads GitHub. What disarms the order is raised as a Problem."""

import time
from dataclasses import dataclass

from core.domain.orders import HOUR, LIFETIMES
from core.errors import Problem
from core.store.orders import Order
from core.tools.branch_rules import review_decision
from core.tools.builtin.pulls import seen_pull
from core.tools.context import Context
from core.tools.green import read_checks
from core.tools.merge_grounds import listed

SETTLE = 30  # seconds in which no further check may appear, where none is required
_SILENCE = 600  # seconds after which people are told that no check is under way


@dataclass(frozen=True)
class Wait:
    """The condition does not hold yet."""

    reason: str = ""
    alert: str = ""  # the name of a trouble that a person has to mend, and so is told of
    checks_seen: str = ""  # the checks' fingerprint, if all have passed
    until: float | None = None  # when it may hold with nothing further happening


def require_in_time(order: Order) -> None:
    if order.kind != "time" and time.time() >= order.ends_at:
        hours = LIFETIMES[order.kind] // HOUR
        span = f"{hours} hours" if order.kind == "green" else f"{hours // 24} days"
        raise Problem("LAPSED", f"It has waited for {span}, and so has expired. {order.reason}".strip(), "")


def wait_of(context: Context, order: Order) -> Wait | None:
    """None if the condition holds."""
    match order.kind:
        case "time":
            return Wait() if time.time() < order.ends_at else None
        case "merged":
            return _for_the_merge(context, order)
        case "green":
            return _for_green(context, order)


def _for_the_merge(context: Context, order: Order) -> Wait | None:
    pull = seen_pull(context, order.number)
    if pull["merged"]:
        return None
    if pull["state"] != "open":
        raise Problem("CLOSED", f"#{order.number} was closed without being merged.", "")
    return Wait()


def _for_green(context: Context, order: Order) -> Wait | None:
    pull = seen_pull(context, order.number)
    checks = read_checks(context, order.head, pull["base"]["ref"])
    if checks.awaiting_approval:
        return Wait(f"Workflows wait for a maintainer's approval: {listed(checks.awaiting_approval)}.", alert="held")
    if checks.failed:
        return Wait(f"Checks have failed on {order.head[:7]}: {listed(checks.failed)}.", alert="failed")
    is_overdue = time.time() > order.created_at + _SILENCE
    if is_overdue and checks.unreported and checks.unfinished == checks.unreported:
        return Wait(f"Required checks have not started: {listed(checks.unreported)}.", alert="unreported")
    if checks.unfinished:
        return Wait(f"Checks have not finished: {listed(checks.unfinished)}.")
    if not checks.any_required:
        if not checks.has_success:
            return Wait(f"No check has succeeded on {order.head[:7]} yet.", alert="silent" if is_overdue else "")
        # A check that has not started looks like none, so a late one is given time to appear.
        since = order.unchanged_since if checks.fingerprint == order.checks_seen else time.time()
        if time.time() < since + SETTLE:
            reason = "The checks have passed, and it waits half a minute for further ones."
            return Wait(reason, checks_seen=checks.fingerprint, until=since + SETTLE)
    is_blocked = pull.get("mergeable_state") == "blocked"
    if is_blocked and review_decision(context, order.number) in ("REVIEW_REQUIRED", "CHANGES_REQUESTED"):
        reason = "The checks have passed, but a required review is missing."
        return Wait(reason, alert="review", checks_seen=checks.fingerprint)
    return None
