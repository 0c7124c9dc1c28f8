"""Every change of a run's state.

A run is `running`, perhaps `waiting` for an approval or a standing order in between, and ends as `done` or `failed`.
`settle` works that out from its journal. Only cancelling a run, giving it up and reopening it set one from outside.
"""

from core.store import actions, approvals, messages, orders, runs, workers
from core.store.database import Tx
from core.store.messages import Message
from core.store.story import FAILED, Story, load


def settle(tx: Tx, run_id: int) -> Story:
    """Give the run the state that its journal shows. Returns the story that this was worked out from."""
    runs.lock(tx, run_id)
    story = load(tx, run_id)
    lead = workers.of_run(tx, run_id).get(workers.LEAD) if story.run.kind == "model" else None
    state = _state_of(story, lead)
    _set(tx, run_id, state)
    has_ended = state not in ("running", "waiting")
    if has_ended and any(action.state != "done" for action in story.told):
        actions.release_undo(tx, run_id)  # if this run was an undo, it may be tried again
    return story


def cancel(tx: Tx, run_id: int, job_id: int, by: str | None, reason: str, by_run: int | None = None) -> None:
    """Stop all that has not been sent. What is being sent is still settled by its own job."""
    _set(tx, run_id, "cancelled")
    tx.run("UPDATE runs SET cancelled_by = :by_run WHERE id = :id", id=run_id, by_run=by_run)
    for approval in approvals.of_run(tx, run_id):
        approvals.close(tx, approval, "cancelled", job_id, by, reason)
    for order in orders.of_run(tx, run_id):
        orders.disarm(tx, order, reason, by_run)
    tx.run("UPDATE actions SET state = 'cancelled' WHERE run_id = :run AND state = 'ready'", run=run_id)
    messages.add(tx, run_id, Message("note", reason))


def give_up(tx: Tx, run_id: int) -> None:
    """Its standing orders get no further look, which would only fail in the same way."""
    _set(tx, run_id, "failed")
    for order in orders.of_run(tx, run_id):
        reason = "The app had to give up on it."
        if order.state == "queued":
            reason += " The pull request is still in the merge queue, which will merge it unless you take it out."
        orders.end(tx, order, "disarmed", reason)
        orders.stop_looking(tx, order)


def retry(tx: Tx, run_id: int) -> None:
    _set(tx, run_id, "running")


def reopen_for_decision(tx: Tx, run_id: int) -> None:
    """A run that was given up may have left nothing undone but its approval. Then the decision settles how it ends."""
    if runs.lock(tx, run_id) != "failed":
        return
    lead = workers.of_run(tx, run_id).get(workers.LEAD)
    states = {action.state for action in actions.of_run(tx, run_id)}
    has_writes_left = "ready" in states or "sending" in states
    has_turns_left = lead is not None and lead.state == "running"
    if "waiting" in states and not has_writes_left and not has_turns_left:
        _set(tx, run_id, "waiting")


def _state_of(story: Story, lead: workers.Worker | None) -> runs.State:
    if story.run.state in ("cancelled", "failed"):
        return story.run.state
    states = {action.state for action in story.told}
    if "waiting" in states or any(order.is_live for order in story.orders):
        return "waiting"
    if states & {"ready", "sending"} or (lead and lead.state in ("running", "blocked")):
        return "running"
    if states & {*FAILED, "refused"} or story.said("problem") or "not_understood" in (story.run.commands or []):
        return "failed"
    return "done"


def _set(tx: Tx, run_id: int, state: runs.State) -> None:
    """A cancelled run stays cancelled."""
    tx.run("UPDATE runs SET state = :state WHERE id = :id AND state != 'cancelled'", id=run_id, state=state)
