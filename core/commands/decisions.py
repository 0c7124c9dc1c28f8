"""`approve`, `reject` and `cancel`. Unlike other commands they propose nothing: they decide on what was proposed."""

from core.actions.approve import decide_approval
from core.actions.orders import withdraw
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.commands.control import jobs_in_line
from core.commands.holds import stop_pending_merge
from core.commands.which_approval import approval_meant
from core.domain.call import Call
from core.domain.orders import subject_of
from core.errors import Problem, RetryLater
from core.github.payloads import Event
from core.run import Run
from core.store import jobs, messages, orders, run_state, runs, story
from core.store.database import Tx
from core.store.messages import Message
from core.text.outbound import code

DECISIONS = {"approve", "reject", "cancel"}
_OUTCOMES = {"approve": "approved", "reject": "rejected", "cancel": "cancelled"}


def carry_out(run: Run, call: Call) -> Message:
    """An `approve` makes the approved writes. Returns what the reply says."""
    try:
        if run.request.doubt:
            raise _unsure(run, call)
        if call.name == "cancel":
            return _cancel(run, call.args.get("subject"))
        return _decide(run, call.args["id"], call.name)
    except Problem as problem:
        return messages.problem(problem)


def _unsure(run: Run, call: Call) -> Problem:
    """A decision cannot wait for an approval itself."""
    command = f"@{run.services.identity.slug} {call.name} {call.args.get('id') or ''}".strip()
    fix = f"If you mean it, write {code(command)} as a comment of its own."
    return Problem("UNSURE", f"Nothing was {_OUTCOMES[call.name]}. {run.request.doubt}", fix)


def _decide(run: Run, short_id: str | None, verb: str) -> Message:
    approval = approval_meant(run, short_id, verb)
    asked = run.sibling(approval.run_id)
    ended = decide_approval(asked, approval, verb == "approve", run.request.sender)
    if ended.decided_in != run.job.id:
        return Message("answer", f"`{ended.id}` was already {ended.state}, so nothing more was done.")
    if ended.state == "expired" or (ended.state == "void" and asked.request.number != run.request.number):
        return Message("answer", f"`{ended.id}` is {ended.state}, so nothing was done. Ask again for a new one.")
    return Message("decided", f"{ended.id} of run {asked.id}: {ended.state}")


def _cancel(run: Run, subject: str | None) -> Message:
    """Stop the requester's own work here, and the thread's standing orders. With a subject, only what is about it."""
    sender = run.request.sender
    database = run.services.database
    in_line = [job for job in jobs_in_line(run) if _sender_of(job) == sender]
    if subject and in_line:
        raise RetryLater(1, "An earlier request may give the order that this withdraws")

    def stop(tx: Tx, _: int) -> int:
        dropped = [job for job in in_line if runs.get(tx, job.id) is None]
        for job in dropped:
            jobs.drop(tx, job.id)
        withdraw(tx, run, subject)
        for record in runs.in_thread(tx, run.request, unfinished=True):
            is_own = record.request.sender == sender and not record.request.is_automation
            if record.id < run.id and is_own and _has_work_on(story.load(tx, record.id), subject):
                run_state.cancel(tx, record.id, run.job.id, sender, f"Cancelled by {code(sender)}.", by_run=run.id)
        return len(dropped)

    dropped = run.journal.write(stop)
    cancelled = [record for record in database.read(runs.in_thread, run.request) if record.cancelled_by == run.id]
    stories = [database.read(story.load, record.id) for record in reversed(cancelled)]
    for each in stories:
        publish(run.sibling(each.run.id))
    withdrawn = database.read(orders.withdrawn_by, run.request, run.id)
    standing = database.read(orders.live_in_thread, run.request)
    kept = [order for order in standing if order.run_id < run.id and subject in (None, order.subject)]
    outcome = {"stories": stories, "dropped": dropped, "orders": withdrawn, "kept": kept}
    return Message("answer", render("cancelled", handle=run.services.identity.slug, subject=subject, **outcome))


def _has_work_on(told: story.Story, subject: str | None) -> bool:
    """Besides standing orders. Those end by themselves, since one may still have to leave a merge queue."""
    if told.only_stands:
        return False
    unordered = [action for action in told.actions if action.state not in ("armed", "disarmed")]
    return subject is None or any(subject_of(action.plan) == subject for action in unordered)


def merges_left_to_github(run: Run) -> list[Call]:
    """Where `cancel merge` has found no order, it means a place in the merge queue, or GitHub's own auto-merge."""
    thread = run.request.thread
    if thread is None or thread.kind != "pull" or run.services.database.read(orders.withdrawn_by, run.request, run.id):
        return []
    return stop_pending_merge(run, thread.number)


def _sender_of(job: jobs.Job) -> str | None:
    sender = Event.read(job.payload).sender
    return sender.login if sender else None
