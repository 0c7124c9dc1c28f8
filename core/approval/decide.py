"""A person's decision on an approval, whether it came by button, by comment or at the terminal."""

import time
from collections.abc import Sequence
from functools import partial

from core.errors import Problem
from core.execute.writes import execute, tool_of, writer
from core.parallel import parallel
from core.receipt.publish import publish
from core.request.roles import Role
from core.run import Run
from core.store import actions, approvals, jobs, runs, workers
from core.store.actions import Action, Result
from core.store.approvals import Approval
from core.store.database import Tx


class Denied(Problem):
    """This person cannot decide it now. The approval stays as it is."""

    role = Role.NONE


def decide(run: Run, approval: Approval, approve: bool, person: str) -> Approval:
    """Decide a pending approval of `run`, and carry it out. Returns it as it ends, whoever decided it."""
    batch = [action for action in run.read(actions.of_run) if action.approval_id == approval.id]
    if approval.state == "pending":
        state, reason = _verdict(run, approval, batch, approve, person)
        run.write(lambda tx, _: approvals.decide(tx, approval, state, run.job.id, person, reason))
        approval = run.services.database.read(approvals.get, approval.id) or approval
    elif approval.decided_in == run.job.id:
        _check_again(run, batch, person)
    if approval.decided_in == run.job.id:
        conclude(run, approval)
    return approval


def take_up(run: Run) -> None:
    """Carry through what an earlier try of this job decided. That stands, whatever became of the person since."""
    database = run.services.database
    if (run_id := database.read(approvals.run_decided_in, run.job.id)) is not None:
        for approval in database.read(approvals.of_run, run_id):
            if approval.decided_in == run.job.id:
                decide(run.sibling(run_id), approval, True, approval.decided_by or "")


def conclude(run: Run, approval: Approval) -> None:
    """After a decision: execute, let a model run go on if all went well, and tell people."""
    batch = [action for action in run.read(actions.of_run) if action.approval_id == approval.id]
    execute(run, batch)
    succeeded = all(action.state == "done" for action in batch)

    def release_lead(tx: Tx, run_id: int) -> None:
        runs.lock(tx, run_id)
        lead = workers.of_run(tx, run_id).get(workers.LEAD)
        if lead and lead.state == "blocked" and approvals.of_run(tx, run_id)[-1].id == approval.id:
            lead.state = "running" if succeeded else "done"
            workers.save(tx, run_id, lead)
            if succeeded:
                jobs.add(tx, run.follow_up(f"resume:{approval.id}", "resume", in_order=True))

    run.write(release_lead)
    publish(run)


def _check_again(run: Run, batch: Sequence[Action], person: str) -> None:
    """A job that was put off between the decision and its first write has stale checks."""
    if all(action.state == "ready" for action in batch) and (obstacle := _obstacle(run, batch, person)[1]):
        first = batch[0]
        if first.sent_at is None or tool_of(first).landed(run.context, first.step) is None:
            run.write(actions.end, first, "failed", Result.of(obstacle))


def _verdict(
    run: Run, approval: Approval, batch: Sequence[Action], approve: bool, person: str
) -> tuple[approvals.State, str]:
    expired = time.time() > approval.expires_at
    role, obstacle = _obstacle(run, batch if approve and not expired else [], person)
    own = not run.request.grant and person.lower() == run.request.sender.lower()

    def denied(code: str, cause: str, fix: str) -> Denied:
        error = Denied(code, cause, fix)
        error.role = role
        return error

    # At the terminal the person's own token is all that writes, so GitHub itself holds them to their role.
    if role < Role.WRITE and not run.in_terminal:
        raise denied("NOT_ALLOWED", "Deciding needs write access.", "Ask someone who has it.")
    if expired:
        return "expired", ""
    if not approve:
        return "rejected", ""
    if own and run.config.approvers == "others":
        cause = "In this repository the requester cannot approve (`approvers: others`)."
        raise denied("NOT_ALLOWED", cause, "Ask another person with write access.")
    if run.config.dry_run:
        raise denied("DRY_RUN", "The config now says `dry_run: true`.", "Turn that off, then approve again.")
    if obstacle is None:
        obstacle = run.config_problem
    if obstacle is None:
        return "approved", ""
    if obstacle.code in ("SELF_APPROVAL", "CONFIG_INVALID", "FORBIDDEN", "UNAUTHORIZED"):
        raise denied(obstacle.code, obstacle.cause, obstacle.fix)
    return "void", obstacle.markdown


def _obstacle(run: Run, batch: Sequence[Action], person: str) -> tuple[Role, Problem | None]:
    """In one round: the person's live role, each action's own preconditions, and the tokens that will be needed."""
    context = run.context

    def attempt(action: Action, token: bool) -> Problem | None:
        try:
            tool = tool_of(action)
            if token:
                writer(run, *tool.permissions)
            else:
                tool.recheck(context, action.plan.pins, person)
        except Problem as problem:
            return problem
        return None

    checks = [partial(attempt, action, token) for token in (False, True) for action in batch]
    role, *problems = parallel(lambda: Role.NONE if run.in_terminal else run.role_of(person), *checks)
    return role, next(filter(None, problems), None)
