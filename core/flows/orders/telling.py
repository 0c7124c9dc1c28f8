"""What a standing order says in its thread, and what is left to do once it has ended."""

from contextlib import suppress

from core.actions.execute import perform
from core.actions.posts import post
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.actions.reply_targets import replies_of
from core.domain.writes import Decision
from core.errors import Problem
from core.run import Run
from core.store import actions, orders, posts, runs
from core.store.actions import Action
from core.store.database import Tx
from core.store.orders import Order
from core.tools.builtin.queue import DequeuePullRequest

MOST_ALERTS = 5  # for one order. `status` always has the latest.
_COVERED = Decision(verdict="run", reason="The order's approval covers leaving the queue when it is disarmed.")


def alert(run: Run, order: Order) -> None:
    if order.alerts < MOST_ALERTS:
        _say(run, f"order:{order.id}:alert:{order.alerts}", "order_alert", order=order)


def update_reply(run: Run) -> None:
    with suppress(Problem):  # the App may have lost its access
        publish(run)


def wind_up(run: Run, order: Order, action: Action | None) -> None:
    """An edit notifies nobody, so a disarming gets a comment of its own, unless another request's reply tells of it."""
    if order.state == "disarmed" and action and action.state == "done":
        _say(run, f"order:{order.id}:ended", "order_overtaken", order=order)
    elif order.state == "disarmed":
        leaving = _leave_the_queue(run, order, action) if action else None
        if leaving or (order.withdrawn_by is None and _has_spoken(run)):
            _say(run, f"order:{order.id}:ended", "order_ended", order=order, leaving=leaving, run=run.journal.record())
    update_reply(run)
    run.journal.write(lambda tx, _: orders.stop_looking(tx, order))


def _has_spoken(run: Run) -> bool:
    """If not, the run's first reply is still to come, and tells how the order ended. A post in doubt counts."""
    return run.journal.record().answered_at is not None or bool(run.journal.read(posts.of_run))


def _leave_the_queue(run: Run, order: Order, merge: Action) -> Action | None:
    """None if the pull request was never sent to a merge queue, or was refused there."""
    if not merge.plan.pins.get("queue") or merge.sent_at is None or merge.state == "failed":
        return None
    plan = DequeuePullRequest(number=order.number).planned_for(merge.plan.pins["id"])

    def journal(tx: Tx, run_id: int) -> Action:
        runs.lock(tx, run_id)
        known = actions.of_run(tx, run_id)
        leaving = next((action for action in known if action.batch == order.batch), None)
        if leaving is None:
            leaving = Action(batch=order.batch, plan=plan, decision=_COVERED, state="ready", position=len(known))
            actions.add(tx, run_id, [leaving])
        return leaving

    leaving = run.journal.write(journal)
    if leaving.state in ("ready", "sending"):
        perform(run, leaving, even_if_cancelled=True)  # or the queue would merge what was called off
    return leaving


def _say(run: Run, name: str, template: str, /, **values: object) -> None:
    if run.request.thread:
        text = render(template, handle=run.services.identity.slug, request=run.request, **values)
        post(run, name, replies_of(run), lambda: text, keep_current=False)
