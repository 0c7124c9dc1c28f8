"""`approve`, `reject` and `cancel`. Unlike other commands they propose nothing: they decide on what was proposed."""

from core.actions.approve import decide_approval
from core.commands.cancel import cancel
from core.commands.which_approval import approval_meant
from core.domain.call import Call
from core.domain.orders import CLOSING, MERGE
from core.errors import Problem
from core.run import Run
from core.store import approvals, messages, orders
from core.store.database import Tx
from core.store.messages import Message
from core.store.orders import Order
from core.text.outbound import code

DECISIONS = {"approve", "reject", "cancel"}
_OUTCOMES = {"approve": "approved", "reject": "rejected", "cancel": "cancelled"}


def carry_out(run: Run, call: Call) -> Message:
    """An `approve` makes the approved writes. Returns what the reply says."""
    try:
        if run.request.doubt:
            raise _unsure(run, call)
        if call.name == "cancel":
            return cancel(run, **call.args)
        if call.name == "reject":
            order = run.services.database.read(_rejected_order, run, call.args["id"])
            if order:
                return cancel(run, order.subject)
        return _decide(run, call.args["id"], call.name)
    except Problem as problem:
        return messages.problem(problem)


def _unsure(run: Run, call: Call) -> Problem:
    """A decision cannot wait for an approval itself."""
    command = f"@{run.services.identity.slug} {call.name} {call.args.get('id') or ''}".strip()
    fix = f"If you mean it, write {code(command)} as a comment of its own."
    return Problem("UNSURE", f"Nothing was {_OUTCOMES[call.name]}. {run.request.doubt}", fix)


def _rejected_order(tx: Tx, run: Run, short_id: str | None) -> Order | None:
    """A `reject` that comes after the approval of a standing order is still in time to withdraw it."""
    here = approvals.in_thread(tx, run.request)
    if short_id:
        here = [approval for approval in here if approval.id == short_id.lower()]
    if any(approval.state == "pending" or approval.decided_in == run.job.id for approval in here):
        return None
    approved_runs = {approval.run_id for approval in here if approval.state == "approved"}
    # An earlier try of this job may have withdrawn it.
    for order in orders.live_in_thread(tx, run.request) + orders.withdrawn_by(tx, run.request, run.id):
        if order.run_id in approved_runs and order.subject in (MERGE, CLOSING):
            return order
    return None


def _decide(run: Run, short_id: str | None, verb: str) -> Message:
    approval = approval_meant(run, short_id, verb)
    asked = run.sibling(approval.run_id)
    ended = decide_approval(asked, approval, verb == "approve", run.request.sender)
    if ended.decided_in != run.job.id:
        return Message("answer", f"`{ended.id}` was already {ended.state}, so nothing more was done.")
    if ended.state == "expired" or (ended.state == "void" and asked.request.number != run.request.number):
        return Message("answer", f"`{ended.id}` is {ended.state}, so nothing was done. Ask again for a new one.")
    return Message("decided", f"{ended.id} of run {asked.id}: {ended.state}")
