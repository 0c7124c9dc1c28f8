"""Giving a standing order. Its write is planned and put to the gate like any other, and is then armed, not made."""

import time
from collections.abc import Sequence
from dataclasses import replace

from core.actions.receipt.render import render
from core.domain import orders as limits
from core.domain.orders import LIFETIMES, MERGE, REMINDER, AfterMerge, subject_of
from core.domain.roles import Role
from core.domain.when import When
from core.domain.writes import Plan
from core.errors import Problem
from core.run import Run
from core.store import actions, orders, runs
from core.store.actions import Action, Result, State
from core.store.database import Tx
from core.store.orders import Order
from core.text.outbound import code
from core.tools.already import ALREADY_SO, already_so
from core.tools.builtin.pulls import seen_pull
from core.tools.label_policy import has_a_block


def ordered(run: Run, plan: Plan, when: When) -> Plan:
    """The plan of a write that waits for a condition. Its approver is shown the terms with it."""
    require_may_order(run)
    subject = subject_of(plan)
    assert plan.target is not None
    run.services.database.read(require_room, run, plan.target, subject)
    title = render("order_title", plan=plan, when=when, subject=subject, giver=run.request.sender)
    terms = render("order_terms", plan=plan, when=when, subject=subject)
    preview = "\n".join(filter(None, [plan.preview, terms]))
    return replace(plan, when=when, title=title, preview=preview)


def with_queued_order(run: Run, plan: Plan) -> Plan:
    """Mark a hold on a pull request that an order has queued. That order takes it out of the queue by itself."""
    if plan.tool != "add_labels" or plan.target is None or not has_a_block(run.repo.config, plan.arguments["labels"]):
        return plan
    live = run.services.database.read(orders.live_on, run.request.repository.id, plan.target)
    if any(order.state == "queued" for order in live):
        return replace(plan, pins=plan.pins | {"queued_by_order": True})
    return plan


def with_its_merge(run: Run, plan: Plan, earlier: Sequence[Plan]) -> Plan:
    """Deleting the branch of a pull request that is to merge when green waits for that merge, under one approval."""
    if plan.tool != "delete_branch":
        return plan
    for merge in earlier:
        if merge.when is None or subject_of(merge) != MERGE:
            continue
        head = seen_pull(run.context, merge.target)["head"]
        if (head["ref"], head["sha"]) == (plan.arguments["branch"], plan.pins["sha"]):
            return ordered(run, replace(plan, target=merge.target), When(kind="merged"))
    return plan


def require_may_order(run: Run) -> None:
    request = run.request
    if run.in_terminal:
        cause = "A standing order needs the server, since the terminal keeps nothing once it ends."
        raise Problem("REFUSED", cause, "Ask for it in a comment on GitHub.")
    if not request.is_automation and (request.is_outsiders or request.role < Role.TRIAGE):
        raise Problem("REFUSED", "A shortcut cannot give a standing order.", "A maintainer can ask for it.")


def require_room(tx: Tx, run: Run, number: int, subject: str, beside: int = 0) -> None:
    """`beside` counts those of the same request that are not stored yet. One that replaces another needs no room."""
    repository_id = run.request.repository.id
    here = orders.live_on(tx, repository_id, number)
    if any(_replaces(subject, None, order) for order in here):
        return
    counts = orders.count_by_subject(tx, repository_id)
    if len(here) + beside >= limits.MOST_IN_A_THREAD:
        cause = f"#{number} has {limits.MOST_IN_A_THREAD} standing orders"
    elif sum(counts.values()) + beside >= limits.MOST_IN_A_REPOSITORY:
        cause = f"This repository has {limits.MOST_IN_A_REPOSITORY} standing orders"
    elif subject == MERGE and counts.get(MERGE, 0) >= limits.MOST_MERGES_IN_A_REPOSITORY:
        cause = f"This repository has {limits.MOST_MERGES_IN_A_REPOSITORY} merges that wait for their checks"
    else:
        return
    raise Problem("TOO_MANY_ORDERS", f"{cause}, which is the limit.", "Withdraw one with `cancel`, or wait for one.")


def arm(run: Run, action: Action) -> None:
    """For the executor, in place of making the write. The action is left as it then stands in the journal."""
    plan = action.plan
    assert plan.when is not None and plan.target is not None
    order = _new_order(run, plan.when, plan.target, subject_of(plan), plan.title)
    order.position = action.position
    order.head = plan.pins["head"] if plan.when.kind == "green" else ""

    def store(tx: Tx, run_id: int) -> Action:
        runs.lock(tx, run_id)
        if not any(other.position == action.position for other in orders.of_run(tx, run_id)):
            try:
                require_room(tx, run, order.number, order.subject)
                _require_no_persons_order(tx, run, order)
            except Problem as problem:
                state: State = "skipped" if problem.code == ALREADY_SO else "failed"
                actions.end(tx, run_id, action, state, Result.of(problem))
            if actions.move(tx, run_id, action.position, ("ready",), "armed", Result()):
                _store(tx, order)
        return next(each for each in actions.of_run(tx, run_id) if each.id == action.id)

    stored = run.journal.write(store)
    action.state = stored.state
    action.result = stored.result
    _watch(run, order)


def _require_no_persons_order(tx: Tx, run: Run, order: Order) -> None:
    """A rule's order never takes the place of one that a person chose for this very thread."""
    if not run.request.is_automation:
        return
    for other in orders.live_on(tx, order.repository_id, order.number):
        given = runs.get(tx, other.run_id)
        if _replaces(order.subject, order.command, other) and given and not given.request.is_automation:
            raise already_so(f"An order by {code(given.request.sender)} stands here: {other.title}.")


def check_after_merge(run: Run, after: AfterMerge, beside: int) -> None:
    """It writes nothing, so the gate has its say only when the command is proposed."""
    require_may_order(run)
    run.services.database.read(require_room, run, after.number, after.command.name, beside)


def arm_after_merge(tx: Tx, run: Run, after: AfterMerge) -> None:
    order = _new_order(run, When(kind="merged"), after.number, after.command.name, after.title)
    order.command = orders.stored_command(after.command)
    _store(tx, order)
    _watch(run, order)


def withdraw(tx: Tx, run: Run, subject: str | None = None, given_by: int | None = None) -> None:
    """Disarm those of the thread's orders that the sender of `run` may: all, or those of one subject or one run."""
    for order in withdrawable(tx, run):
        if subject in (None, order.subject) and given_by in (None, order.run_id):
            withdraw_one(tx, run, order)


def withdraw_one(tx: Tx, run: Run, order: Order) -> None:
    orders.disarm(tx, order, f"Cancelled by {code(run.request.sender)}.", by_run=run.id)


def withdrawable(tx: Tx, run: Run) -> list[Order]:
    """The thread's orders from before this request that its sender gave, or may overrule."""
    found = []
    for order in orders.live_in_thread(tx, run.request):
        record = runs.get(tx, order.run_id)
        assert record is not None
        is_own = record.request.sender == run.request.sender
        if order.run_id < run.id and (is_own or _may_overrule(run, order)):
            found.append(order)
    return found


def _may_overrule(run: Run, order: Order) -> bool:
    """Whoever could make the write by hand can stop it. A reminder is its giver's alone."""
    if order.subject == REMINDER:
        return False
    return run.request.role >= (Role.TRIAGE if order.subject == limits.CLOSING else Role.WRITE)


def _new_order(run: Run, when: When, number: int, subject: str, title: str) -> Order:
    now = time.time()
    repository = run.request.repository
    is_timed = when.kind == "time"
    return Order(
        run_id=run.id,
        installation=repository.installation,
        repository_id=repository.id,
        number=number,
        kind=when.kind,
        subject=subject,
        title=title,
        created_at=now,
        ends_at=when.at if is_timed else now + LIFETIMES[when.kind],
        due_at=when.at if subject == REMINDER else now,
    )


def _store(tx: Tx, order: Order) -> None:
    for other in orders.live_on(tx, order.repository_id, order.number):
        if _replaces(order.subject, order.command, other):
            orders.disarm(tx, other, "A newer order has taken its place.", by_run=order.run_id)
    orders.add(tx, order)
    if order.subject != REMINDER:
        orders.look_now(tx, order)


def _replaces(subject: str, command: str | None, other: Order) -> bool:
    """A thread is merged or closed once, so the newer order counts. Reminders stand side by side."""
    return subject != REMINDER and other.state == "armed" and (other.subject, other.command) == (subject, command)


def _watch(run: Run, order: Order) -> None:
    """Other processes learn of it at their next sweep."""
    if order.subject != REMINDER:
        run.services.watched_repositories |= {order.repository_id}
