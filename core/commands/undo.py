"""Undo: propose the inverse of what a run did. It passes the gate like any other write."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.actions.execute import tool_of
from core.actions.gate import named_threads
from core.actions.orders import withdraw
from core.actions.receipt.render import render
from core.domain.call import Call
from core.domain.roles import Role
from core.errors import Problem
from core.run import Run
from core.store import actions, approvals, orders, runs
from core.store.actions import Action
from core.store.database import Tx
from core.store.messages import Message
from core.tools.already import ALREADY_SO


@dataclass(frozen=True)
class Undoes:
    run_id: int


def undo(run: Run, approval_id: str | None = None) -> Iterator[Call | Message | Undoes]:
    """Reverse one approval's actions, or else the latest run in this thread that is not undone yet.

    A standing order that the run gave is withdrawn.
    """
    if run.in_terminal:
        cause = "The terminal keeps no record of earlier requests, so it cannot undo one."
        raise Problem("CANNOT_APPLY", cause, "Ask for the opposite change.")
    run_id, done = _to_undo(run, approval_id)
    if not run.repo.config.dry_run:
        done = run.journal.write(_claim, run_id, done)
        run.journal.write(lambda tx, _: withdraw(tx, run, given_by=run_id))
    withdrawn = run.services.database.read(orders.withdrawn_by, run.request, run.id)
    if withdrawn:
        yield Message("answer", render("orders_withdrawn", orders=withdrawn))
    if not done and not withdrawn:
        yield Message("answer", "There is nothing to undo in this thread.")
    if not done:
        return
    yield Undoes(run_id)
    _take_over_from(run, run_id, done)
    for action in reversed(done):
        inverse = tool_of(action).inverse(run.context, action.step, action.result.outcome)
        if inverse is None:
            yield Message("note", f"This cannot be undone: {action.plan.title}.")
        elif not inverse:
            yield Message("note", f"Left alone, as it was so before or has been changed since: {action.plan.title}.")
        for write in inverse or ():
            yield Call(write.tool_name, write.model_dump(mode="json", exclude_none=True))


def _claim(tx: Tx, undoing_run: int, run_id: int, done: list[Action]) -> list[Action]:
    """Those that no other undo has claimed. So of two that race, one has nothing to do."""
    return [action for action in done if actions.claim_for_undo(tx, run_id, action.position, undoing_run)]


def _take_over_from(run: Run, run_id: int, done: list[Action]) -> None:
    """Let the undo reach the threads that the undone request named, and the comments that it had the app post."""
    record = run.services.database.read(runs.get, run_id)
    assert record is not None
    undone = record.request
    run.request.undone_threads = sorted(named_threads(undone))
    # By hand, only a writer can delete what someone else has said.
    role = Role.TRIAGE if undone.sender == run.request.sender and not undone.is_by_config else Role.WRITE
    for action in done:
        if action.plan.tool in ("add_issue_comment", "add_discussion_comment"):
            run.context.findings.own_comments[action.result.outcome.data["id"]] = role


def _not_given_up(run: Run, newest_first: list[runs.Record]) -> Iterator[int]:
    """Leaves out each run whose undoing was rejected, refused or needless, since a second try would end the same."""
    given_up = set()
    requests_here = {record.id for record in newest_first if not record.undoes}
    for record in newest_first:
        if record.undoes:
            ended = run.services.database.read(actions.of_run, record.id)
            if any(action.state in ("rejected", "refused") or action.result.code == ALREADY_SO for action in ended):
                given_up.add(record.undoes)
            continue
        # Whoever writes `undo` means their own request, before what a rule did because of it.
        cause = record.request.set_off_by
        if cause in requests_here and cause not in given_up:
            yield cause
        if record.id not in given_up:
            yield record.id


def _to_undo(run: Run, approval_id: str | None) -> tuple[int, list[Action]]:
    database = run.services.database
    if approval_id and (approval := database.read(approvals.get, approval_id)):
        candidates: Iterable[int] = [approval.run_id]
    else:
        candidates = _not_given_up(run, database.read(runs.in_thread, run.request))
    for run_id in candidates:
        done = [
            action
            for action in database.read(actions.of_run, run_id)
            if action.state == "done"
            and not action.result.outcome.data.get("unchanged")
            and action.undone_by in (None, run.id)
            and approval_id in (None, action.approval_id)
        ]
        given = database.read(orders.of_run, run_id)
        if done or any(order.is_live or order.withdrawn_by == run.id for order in given):
            return run_id, done
    return 0, []
