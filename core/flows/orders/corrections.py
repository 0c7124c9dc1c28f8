"""A merge is not made while a later request that would change it waits for approval."""

import time
from collections.abc import Iterator

from core.domain.orders import MERGE
from core.domain.writes import Plan
from core.flows.orders.conditions import Wait
from core.store import approvals, story
from core.store.actions import OPEN
from core.store.approvals import Approval
from core.store.database import Tx
from core.store.orders import SECONDS_A_LOOK, Order
from core.tools.foresight import MERGES

_CHANGE_THE_PULL = ("update_pull_request", "update_pull_request_branch", "close_issue", "edit_files")


def wait_for_corrections(tx: Tx, order: Order, merge: Plan) -> Wait | None:
    """Approving such a request replaces or disarms the order, and rejecting it lets the order go on."""
    if order.subject != MERGE:
        return None
    for approval in _later_approvals(tx, order):
        asked = story.load(tx, approval.run_id)
        corrections = [each for each in asked.under(approval) if each.state in OPEN and _corrects(each.plan, merge)]
        if not corrections or asked.run.request.is_automation:
            continue
        if approval.state == "approved":
            return Wait(
                "A correction is being made.", until=time.time() + SECONDS_A_LOOK, checks_seen=order.checks_seen
            )
        reason = f"The checks have passed, but approval `{approval.id}` waits to change that"
        return Wait(f"{reason}: {corrections[0].plan.title}.", alert="correction", checks_seen=order.checks_seen)
    return None


def _later_approvals(tx: Tx, order: Order) -> Iterator[Approval]:
    for approval in approvals.acting_on(tx, order.repository_id, order.number, after_run=order.run_id):
        is_pending = approval.state == "pending" and time.time() <= approval.expires_at
        if is_pending or approval.state == "approved":
            yield approval


def _corrects(plan: Plan, merge: Plan) -> bool:
    if plan.tool in MERGES:
        return plan.target == merge.target and plan.arguments != merge.arguments
    return plan.target == merge.target and plan.tool in _CHANGE_THE_PULL
