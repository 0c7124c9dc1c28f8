"""One look at a standing order: it fires, goes on waiting, or is disarmed.

A look may be cut short anywhere. The next one starts from what the order and its action show in the journal.
"""

import json
import re
import time
from dataclasses import replace

import structlog

from core.actions.execute import perform, resolve_doubt, tool_of
from core.actions.recheck import MENDABLE, require_same_grounds
from core.domain.orders import DELETION, HOUR, LIFETIMES, MERGE
from core.domain.roles import Role
from core.domain.writes import Outcome
from core.errors import Problem, Unavailable
from core.flows import overtaken_merges
from core.flows.orders import after_merge, conditions, telling, timing
from core.flows.orders.conditions import Wait
from core.flows.orders.corrections import wait_for_corrections
from core.flows.orders.recheck import request_as_of_now, require_its_label, require_no_fix, require_still_allowed
from core.flows.quota import leave_calls_to_people
from core.run import Run
from core.services import Services
from core.store import actions, orders
from core.store.actions import Action, Result
from core.store.database import Tx
from core.store.jobs import Job
from core.store.orders import Order
from core.tools.already import ALREADY_SO
from core.tools.builtin.pulls import seen_pull
from core.tools.pending_merges import place_in_queue

log = structlog.get_logger()

MOST_REFUSALS = 3
_PATIENCE = 72 * HOUR  # past its time, for which an order waits for its config or the App's access to be mended
_QUEUE_LAG = 60  # seconds for which GitHub may not yet show a pull request in the queue that accepted it
# GitHub refuses so for a moment after another merge, or after the last check has passed.
_TEMPORARY_REFUSAL = re.compile(r"base branch was modified|\b(?:is|are) (?:expected|in progress|queued)", re.IGNORECASE)


def look(services: Services, job: Job) -> None:
    order = services.database.read(orders.get, json.loads(job.payload)["order"])
    run = Run.load(services, job, order.run_id) if order else None
    if order is None or run is None:
        return
    is_wound_up = order.due_at is None
    if is_wound_up and run.journal.record().state != "running":  # it is running after an operator's retry
        return
    run.journal.write(lambda tx, _: orders.begin_look(tx, order, timing.next_look(tx, order)))
    _finish_last_look(run, order)
    _fire_if_due(run, order)

    after = services.database.read(orders.get, order.id)
    if after is None:  # the App has left the repository
        return
    if (after.state, after.subject) == ("done", MERGE):
        services.database.write(overtaken_merges.queue_after_order, after)
    if not after.is_live:
        telling.wind_up(run, after, run.journal.read(_action_of, order))
    elif (after.state, after.ends_at) != (order.state, order.ends_at):
        telling.update_reply(run)


def _finish_last_look(run: Run, order: Order) -> None:
    """It may have been cut short while it sent the order's write, or just after."""
    action = run.journal.read(_action_of, order)
    if action and action.state == "sending":
        resolve_doubt(run, action)
    _record_outcome(run, order)


def _fire_if_due(run: Run, before: Order) -> None:
    """`before` is the order as it stood when this look began."""
    order = run.services.database.read(orders.get, before.id)
    if order is None or not order.is_live:
        return
    if order.refusals > before.refusals:  # GitHub has only just refused it, so its next try is for a later look
        return
    if _fires(run, order):
        action = run.journal.read(_action_of, order)
        assert action is not None
        perform(run, action)
        _record_outcome(run, order)


def _action_of(tx: Tx, run_id: int, order: Order) -> Action | None:
    """None for an order that proposes a command."""
    return next((each for each in actions.of_run(tx, run_id) if each.position == order.position), None)


def _fires(run: Run, order: Order) -> bool:
    """Check a live order, and record what was found. True if its action is now ready to be made."""
    action = run.journal.read(_action_of, order)
    try:
        leave_calls_to_people(run)
        wait = _check(run, order, action)
    except Unavailable as outage:  # an outage must not use up the job's tries, and so end the order
        log.warning("order_not_checked", error=str(outage))
        run.journal.write(lambda tx, _: orders.hurry(tx, order, orders.SECONDS_A_LOOK))
        return False
    except Problem as problem:
        if problem.code not in MENDABLE or time.time() > order.ends_at + _PATIENCE:
            run.journal.write(_end, order, problem)
            return False
        wait = Wait(problem.markdown, alert=problem.code, checks_seen=order.checks_seen)
    if wait:
        _go_on_waiting(run, order, wait)
        return False
    if action is None or order.state == "queued":
        return False
    return run.journal.write(actions.move, action.position, ("armed",), "ready", Result())


def _check(run: Run, order: Order, action: Action | None) -> Wait | None:
    """None if it has nothing more to wait for. Raises a Problem with the reason if it is disarmed."""
    if order.state == "queued":
        assert action is not None
        return _follow_queue(run, order, action)
    conditions.require_in_time(order)
    if run.repo.config_problem:
        raise run.repo.config_problem
    if action and order.subject == DELETION:
        return _follow_merge(run, order, action)
    require_its_label(run, order)
    # Before the grounds, so that a correction which is made just now shows in one or the other.
    correction = run.services.database.read(wait_for_corrections, order, action.plan) if action else None
    if action:
        require_same_grounds(tool_of(action), action.plan, run.context)
    if wait := conditions.wait_of(run.context, order) or correction:
        return wait
    if action:
        require_no_fix(run, order, action)
        require_still_allowed(run, order, action)
    else:
        run.journal.write(after_merge.fire, order, request_as_of_now(run, Role.WRITE))
    return None


def _follow_merge(run: Run, order: Order, action: Action) -> Wait | None:
    """A branch's deletion stands while its merge does. It ends with no comment of its own, since the merge has one."""
    if not seen_pull(run.context, order.number)["merged"]:
        if not run.services.database.read(_is_still_to_merge, order):
            run.journal.write(lambda tx, run_id: orders.end(tx, order, "disarmed", "Its merge is off.", run_id))
        return Wait()
    try:
        require_same_grounds(tool_of(action), action.plan, run.context)
    except Problem as problem:
        if problem.code != ALREADY_SO:  # GitHub may have deleted the branch itself, which the write then reports
            raise
    require_still_allowed(run, order, action)
    return None


def _is_still_to_merge(tx: Tx, deletion: Order) -> bool:
    return any(_stands(tx, merge) for merge in orders.given_with(tx, deletion, MERGE))


def _stands(tx: Tx, merge: Order) -> bool:
    """Itself, or through a newer order for the same commit that has taken its place."""
    if merge.state != "disarmed":
        return True
    newer = orders.of_run(tx, merge.withdrawn_by) if merge.withdrawn_by else []
    successors = [each for each in newer if (each.subject, each.number, each.head) == (MERGE, merge.number, merge.head)]
    return any(each.created_at > merge.created_at and _stands(tx, each) for each in successors)


def _follow_queue(run: Run, order: Order, action: Action) -> Wait | None:
    """The queue merges it. Until then, whatever would have disarmed the order still does."""
    place = place_in_queue(run.context, order.number)
    if place["merged"]:
        run.journal.write(_merged_by_the_queue, order, action)
        return None
    conditions.require_in_time(order)
    require_same_grounds(tool_of(action), action.plan, run.context)
    if not run.repo.config_problem:
        require_its_label(run, order)
    shown_by = order.unchanged_since + _QUEUE_LAG
    if place["isInMergeQueue"]:
        return Wait(order.reason)
    if time.time() < shown_by:
        return Wait(order.reason, until=shown_by)
    raise Problem("DEQUEUED", f"#{order.number} has left the merge queue unmerged. Its timeline says why.", "")


def _merged_by_the_queue(tx: Tx, run_id: int, order: Order, action: Action) -> None:
    if orders.end(tx, order, "done"):
        merged = Result(outcome=Outcome(url=action.result.outcome.url))
        actions.move(tx, run_id, action.position, ("armed",), "done", merged)


def _end(tx: Tx, run_id: int, order: Order, problem: Problem) -> None:
    """What someone has done by hand is no news, so it gets no new comment. The order's own reply says so."""
    told_by = run_id if problem.code == ALREADY_SO else None
    orders.end(tx, order, "disarmed", problem.cause, told_by)


def _go_on_waiting(run: Run, order: Order, wait: Wait) -> None:
    """An alert is posted before it is counted. Its name holds the count, so a second try finds the same post."""
    found = replace(order, reason=wait.reason, alert=wait.alert, checks_seen=wait.checks_seen)
    if wait.checks_seen and wait.checks_seen != order.checks_seen:
        found.unchanged_since = time.time()
    if wait.alert and wait.alert != order.alert:
        if wait.alert == "failed" and order.alerts < telling.MOST_ALERTS:  # the wait for a re-run starts now
            found.ends_at = time.time() + LIFETIMES["green"]
        telling.alert(run, found)
        found.alerts += 1

    def save(tx: Tx, _: int) -> None:
        orders.save_progress(tx, found)
        if wait.until:
            orders.look_by(tx, order, wait.until)

    run.journal.write(save)


def _record_outcome(run: Run, seen: Order) -> None:
    """Move the order on by what became of its write. One that was not sent is armed again, to be checked afresh."""

    def record(tx: Tx, run_id: int) -> None:
        order = orders.get(tx, seen.id)
        action = _action_of(tx, run_id, seen)
        if order and action and action.state not in ("armed", "disarmed", "sending"):
            _after_a_try(tx, order, action)

    if seen.position is not None:
        run.journal.write(record)


def _after_a_try(tx: Tx, order: Order, action: Action) -> None:
    result = action.result
    is_queued = action.state == "done" and result.outcome.data.get("is_queued")
    is_refused_for_now = action.state == "failed" and _TEMPORARY_REFUSAL.search(result.error)
    if is_queued:
        waiting = replace(order, state="queued", reason=result.outcome.note, unchanged_since=time.time())
    elif is_refused_for_now and order.refusals + 1 < MOST_REFUSALS:
        waiting = replace(order, refusals=order.refusals + 1, reason=result.error)
    elif action.state == "ready":
        waiting = order
    else:
        orders.end(tx, order, "done" if action.state == "done" else "disarmed", result.error)
        return
    if orders.save_progress(tx, waiting):
        actions.move(tx, order.run_id, action.position, (action.state,), "armed", Result(outcome=result.outcome))
        orders.look_by(tx, order, time.time() + orders.SECONDS_A_LOOK)
    elif not order.is_live:  # it was withdrawn while its write was on the way
        actions.move(tx, order.run_id, action.position, (action.state,), "disarmed", Result(error=order.reason))
