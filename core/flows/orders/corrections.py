"""A merge is not made while a later request that would change it waits for approval."""

import time

from core.domain.orders import MERGE
from core.domain.writes import Plan
from core.flows.orders.conditions import Wait
from core.store import approvals, story
from core.store.database import Tx
from core.store.orders import Order
from core.tools.foresight import MERGES

_CHANGE_THE_PULL = ("update_pull_request", "update_pull_request_branch", "close_issue", "edit_files")


def wait_for_corrections(tx: Tx, order: Order, merge: Plan) -> Wait | None:
    """Approving such a request replaces or disarms the order, and rejecting it lets the order go on."""
    if order.subject != MERGE:
        return None
    for approval in approvals.on_number(tx, order.repository_id, order.number):
        if approval.state != "pending" or approval.run_id <= order.run_id or time.time() > approval.expires_at:
            continue
        asked = story.load(tx, approval.run_id)
        corrections = [action.plan for action in asked.under(approval) if _corrects(action.plan, merge)]
        if corrections and not asked.run.request.is_automation:
            reason = f"The checks have passed, but approval `{approval.id}` waits to change that"
            return Wait(f"{reason}: {corrections[0].title}.", alert="correction", checks_seen=order.checks_seen)
    return None


def _corrects(plan: Plan, merge: Plan) -> bool:
    if plan.tool in MERGES:
        return plan.target == merge.target and plan.arguments != merge.arguments
    return plan.target == merge.target and plan.tool in _CHANGE_THE_PULL
