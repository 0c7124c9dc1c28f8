"""A person's decision on an approval, whether it came by button, by comment or at the terminal."""

import time
from collections.abc import Sequence

from core.actions.execute import execute, tool_of
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.actions.recheck import MENDABLE, Recheck, recheck
from core.actions.waiting_already import cancel_approval
from core.domain.roles import Role
from core.domain.writes import Plan
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import actions, approvals, jobs, run_state, runs, workers
from core.store.actions import Action, Result
from core.store.approvals import Approval
from core.store.database import Tx
from core.tools.already import ALREADY_SO
from core.tools.foresight import MERGES, merges_later


class Denied(Problem):
    """This person cannot decide it now. The approval stays as it is."""

    def __init__(self, code: str, cause: str, fix: str, role: Role) -> None:
        super().__init__(code, cause, fix)
        self.role = role


def decide_approval(run: Run, approval: Approval, approve: bool, person: str) -> Approval:
    """Decide a pending approval of `run`, and carry it out. Returns it as it ends, whoever decided it."""
    batch = run.services.database.read(_actions_under, approval)
    if approval.state == "pending":
        state, reason, checked = _verdict(run, approval, batch, approve, person)

        def record(tx: Tx, run_id: int) -> None:
            run_state.reopen_for_decision(tx, run_id)
            if approvals.close(tx, approval, state, run.job.id, person, reason):
                checked.leave_out(tx, run_id)

        run.journal.write(record)
        approval = run.services.database.read(approvals.get, approval.id) or approval
    elif approval.decided_in == run.job.id:
        _check_again(run, [action for action in batch if action.state not in ("void", "skipped")], person)
    if approval.decided_in == run.job.id:
        conclude(run, approval)
    return approval


def conclude(run: Run, approval: Approval) -> None:
    """After a decision: execute, let a model run go on if all went well, and tell people."""
    batch = run.services.database.read(_actions_under, approval)
    execute(run, batch)
    succeeded = all(action.state == "done" or action.result.code == ALREADY_SO for action in batch)

    def release_lead(tx: Tx, run_id: int) -> None:
        runs.lock(tx, run_id)
        lead = workers.of_run(tx, run_id).get(workers.LEAD)
        if lead and lead.state == "blocked" and approvals.of_run(tx, run_id)[-1].id == approval.id:
            lead.state = "running" if succeeded else "done"
            workers.save(tx, run_id, lead)
            if succeeded:
                jobs.add(tx, run.follow_up(f"resume:{approval.id}", "resume", in_order=True))

    run.journal.write(release_lead)
    publish(run)
    if approval.state == "approved":
        _end_needless_approvals(run, approval, batch)


def _end_needless_approvals(run: Run, approved: Approval, batch: Sequence[Action]) -> None:
    """End the thread's other approvals if this one has done all that they wait to do, as with two kinds of merge."""
    done = [action.plan for action in batch if action.state == "done"]
    reason = render("needless", approval=approved)
    database = run.services.database

    def end(tx: Tx, _: int) -> None:
        pending = [other for other in approvals.in_thread(tx, run.request) if other.state == "pending"]
        for other in pending:
            if all(_is_among(action.plan, done) for action in _actions_under(tx, other)):
                cancel_approval(tx, other, run.job.id, None, reason)

    run.journal.write(end)
    for other in database.read(approvals.in_thread, run.request):
        if other.reason == reason:  # ended just now, or by an earlier try of this job
            conclude(run.sibling(other.run_id), other)


def _is_among(plan: Plan, done: Sequence[Plan]) -> bool:
    """One merge of a pull request is as good as another."""
    if plan.tool in MERGES:
        return any(other.tool in MERGES and other.target == plan.target and not merges_later(other) for other in done)
    return any((other.tool, other.arguments) == (plan.tool, plan.arguments) for other in done)


def _actions_under(tx: Tx, approval: Approval) -> list[Action]:
    return [action for action in actions.of_run(tx, approval.run_id) if action.approval_id == approval.id]


def _check_again(run: Run, batch: Sequence[Action], person: str) -> None:
    """Check the grounds anew if the job was put off between the decision and its first write."""
    if not batch or any(action.state != "ready" for action in batch):
        return
    first = batch[0]
    if first.sent_at is not None and tool_of(first).landed(run.context, first.step):
        return
    checked = recheck(run, batch, person)
    if checked.obstacle:
        run.journal.write(actions.end, first, "failed", Result.of(checked.obstacle))
    else:
        run.journal.write(checked.leave_out)


def _verdict(
    run: Run, approval: Approval, batch: Sequence[Action], approve: bool, person: str
) -> tuple[approvals.State, str, Recheck]:
    expired = time.time() > approval.expires_at
    role, checked = parallel(
        lambda: Role.NONE if run.in_terminal else run.repo.role_of(person),
        lambda: recheck(run, batch if approve and not expired else [], person),
    )
    is_requester = not run.request.is_automation and person.lower() == run.request.sender.lower()

    # At the terminal the person's own token is all that writes, so GitHub itself holds them to their role.
    if role < Role.WRITE and not run.in_terminal:
        raise Denied("NOT_ALLOWED", "Deciding needs write access.", "Ask someone who has it.", role)
    if expired:
        return "expired", "", checked
    if not approve:
        return "rejected", "", checked
    if is_requester and run.repo.config.approvers == "others":
        cause = "In this repository the requester cannot approve (`approvers: others`)."
        raise Denied("NOT_ALLOWED", cause, "Ask another person with write access.", role)
    if run.repo.config.dry_run:
        raise Denied("DRY_RUN", "The config now says `dry_run: true`.", "Turn that off, then approve again.", role)
    obstacle = run.repo.config_problem or checked.obstacle
    if obstacle is None:
        return "approved", "", checked
    if obstacle.code in MENDABLE:
        raise Denied(obstacle.code, obstacle.cause, obstacle.fix, role)
    return "void", obstacle.markdown, checked
