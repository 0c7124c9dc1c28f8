"""`cancel`: stop the requester's own work in a thread, and withdraw its standing orders."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.actions.dependencies import depends_on
from core.actions.orders import withdraw
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.commands.backport import withdraw_branches
from core.commands.control import jobs_in_line
from core.commands.holds import stop_pending_merge
from core.commands.which_approval import has_waiting_approval, what_waits
from core.domain.call import Call
from core.domain.orders import REMINDER, subject_of
from core.domain.roles import Role
from core.domain.writes import Plan
from core.errors import RetryLater
from core.github.payloads import Event
from core.run import Run
from core.store import actions, approvals, jobs, orders, run_state, runs, story
from core.store.actions import Action
from core.store.database import Tx
from core.store.messages import Message
from core.store.orders import Order
from core.text.outbound import code


@dataclass(frozen=True)
class _Meant:
    """What the command names, as in `cancel backport to 1.x`. With no subject, it means everything."""

    subject: str | None
    branches: Sequence[str]

    def covers_plan(self, plan: Plan) -> bool:
        if subject_of(plan) != self.subject or (self.subject == REMINDER and plan.when is None):
            return False
        return not self.branches or plan.arguments.get("branch") in self.branches

    def covers_order(self, order: Order) -> bool:
        if self.subject not in (None, order.subject):
            return False
        return not self.branches or any(branch in self.branches for branch in order.call.args["branches"])


def cancel(run: Run, subject: str | None = None, branches: Sequence[str] = ()) -> Message:
    """Returns what the reply says. What was cancelled is read back from the journal, so a second try names it too."""
    meant = _Meant(subject, branches)
    in_line = [job for job in jobs_in_line(run) if _sender_of(job) == run.request.sender]
    if subject and (in_line or run.services.database.read(_has_a_run_being_planned, run)):
        raise RetryLater(1, "An earlier request may ask for what this cancels")

    def stop(tx: Tx, _: int) -> int:
        dropped = [job for job in in_line if runs.get(tx, job.id) is None]
        for job in dropped:
            jobs.drop(tx, job.id)
        own_runs = _own_runs(tx, run)
        for record in own_runs:
            runs.lock(tx, record.id)  # so that none is approved or gives an order while it is looked at
        if branches:
            withdraw_branches(tx, run, branches)
        else:
            withdraw(tx, run, subject)
        for record in own_runs:
            _stop_run(tx, run, story.load(tx, record.id), meant)
        return len(dropped)

    dropped = run.journal.write(stop)
    return _report(run, meant, dropped)


def merges_left_to_github(run: Run) -> list[Call]:
    """Where `cancel merge` has found no order, it means a place in the merge queue, or GitHub's own auto-merge."""
    thread = run.request.thread
    if thread is None or thread.kind != "pull" or run.services.database.read(orders.withdrawn_by, run.request, run.id):
        return []
    return stop_pending_merge(run, thread.number)


def _own_runs(tx: Tx, run: Run) -> list[runs.Record]:
    """The requester's earlier ones in this thread that have not ended."""
    return [
        record
        for record in runs.in_thread(tx, run.request, unfinished=True)
        if record.id < run.id and record.request.sender == run.request.sender and not record.request.is_automation
    ]


def _has_a_run_being_planned(tx: Tx, run: Run) -> bool:
    """An urgent request does not count. It only decides, and to wait for an `approve` would let its writes through."""
    for record in _own_runs(tx, run):
        if record.kind == "command" and record.state == "running" and record.commands is None:
            job = jobs.get(tx, record.id)
            if job and job.lane != "urgent":
                return True
    return False


def _stop_run(tx: Tx, run: Run, earlier: story.Story, meant: _Meant) -> None:
    """Cancel the writes that are meant, or the whole run where they cannot be stopped by themselves."""
    if earlier.only_stands:  # a withdrawn order ends its run by itself, as it may first have to leave a merge queue
        return
    sender = run.request.sender
    reason = f"Cancelled by {code(sender)}."
    run_id = earlier.run.id
    unwanted = _with_dependents(earlier, meant)
    would_go_on = bool(unwanted) and earlier.run.kind == "model"
    may_be_sent_again = any(action.state == "sending" for action in unwanted)
    if meant.subject is None or would_go_on or may_be_sent_again:
        run_state.cancel(tx, run_id, run.job.id, sender, reason, by_run=run.id)
        return
    for approval in earlier.approvals:
        if all(action in unwanted for action in earlier.under(approval)):
            approvals.close(tx, approval, "cancelled", run.job.id, sender, reason)
    for action in unwanted:
        actions.cancel(tx, run_id, action, by_run=run.id)


def _with_dependents(earlier: story.Story, meant: _Meant) -> list[Action]:
    """The run's unfinished writes that are meant, and those that would report or build on them."""
    unwanted: list[Action] = []
    for action in earlier.actions:
        if action.state not in ("waiting", "ready", "sending") or earlier.is_ordered(action):
            continue
        before = earlier.actions[: action.position]
        if meant.covers_plan(action.plan) or any(depends_on(action, other, before) for other in unwanted):
            unwanted.append(action)
    return unwanted


def _report(run: Run, meant: _Meant, dropped: int) -> Message:
    """Also brings the replies of the cancelled runs up to date."""
    database = run.services.database
    cancelled = [record.id for record in database.read(runs.in_thread, run.request) if record.cancelled_by == run.id]
    stories = [database.read(story.load, run_id) for run_id in reversed(cancelled)]
    writes_by_run = database.read(actions.cancelled_by, run.id)
    for run_id in [*cancelled, *writes_by_run]:
        publish(run.sibling(run_id))
    withdrawn = database.read(orders.withdrawn_by, run.request, run.id)
    standing = database.read(orders.live_in_thread, run.request)
    has_cancelled = bool(dropped or stories or withdrawn or writes_by_run)
    may_reject = meant.subject != REMINDER and run.request.role >= Role.WRITE
    text = render(
        "cancelled",
        handle=run.services.identity.slug,
        subject=meant.subject,
        branches=meant.branches,
        stories=stories,
        writes=[action for writes in writes_by_run.values() for action in writes],
        dropped=dropped,
        orders=withdrawn,
        has_cancelled=has_cancelled,
        others_wait=what_waits(run, "reject") if may_reject and has_waiting_approval(run) else "",
        kept=[order for order in standing if order.run_id < run.id and meant.covers_order(order)],
    )
    return Message("answer", text)


def _sender_of(job: jobs.Job) -> str | None:
    sender = Event.read(job.payload).sender
    return sender.login if sender else None
