"""At a click: whether each waiting action may still be done as it was shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from core.actions.dependencies import BACKPORT, are_backports, depends_on, without
from core.actions.execute import tool_of, writer
from core.actions.propose import require_allowed
from core.domain.roles import Role
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import actions
from core.store.actions import Action, Result
from core.store.database import Tx
from core.tools.already import ALREADY_SO
from core.tools.arguments import void
from core.tools.context import Context
from core.tools.declare import Plan, Write
from core.tools.grounds import differences, read_grounds

# Another person can approve, or the same one later, so the approval goes on waiting.
MENDABLE = ("SELF_APPROVAL", "CONFIG_INVALID", "FORBIDDEN", "UNAUTHORIZED")


@dataclass
class Recheck:
    obstacle: Problem | None = None  # it stops the whole batch
    left_out: list[tuple[Action, Problem]] = field(default_factory=list)  # the rest goes on without these

    def leave_out(self, tx: Tx, run_id: int) -> None:
        for action, problem in self.left_out:
            actions.end(tx, run_id, action, "skipped" if problem.code == ALREADY_SO else "void", Result.of(problem))


def recheck(run: Run, batch: Sequence[Action], approver: str) -> Recheck:
    """In one round: each action's grounds, and the tokens that will be needed."""
    if not batch:
        return Recheck()
    run.context.memo.clear()
    checks = [partial(_problem, run, action, batch[:index], approver) for index, action in enumerate(batch)]
    tokens = [partial(_token_problem, run, action) for action in batch]
    problems = parallel(*checks, *tokens)

    left_out = []
    for action, problem in zip([*batch, *batch], problems, strict=True):  # the checks, then the tokens
        if problem is None:
            continue
        if problem.code == ALREADY_SO or (problem.code == "APPROVAL_VOID" and _can_be_left_out(action, batch)):
            left_out.append((action, problem))
        else:
            return Recheck(obstacle=problem)
    voided = [(action, problem) for action, problem in left_out if problem.code != ALREADY_SO]
    dependents = _dependents([action for action, _ in voided], batch, [action for action, _ in left_out])
    if len(voided) + len(dependents) == len(batch):
        causes = dict.fromkeys(problem.cause for _, problem in voided)
        return Recheck(obstacle=Problem("APPROVAL_VOID", " ".join(causes), voided[0][1].fix))
    return Recheck(left_out=left_out + dependents)


def _dependents(
    closings: Sequence[Action], batch: Sequence[Action], settled: Sequence[Action]
) -> list[tuple[Action, Problem]]:
    """What is left out with these closings: later writes on their threads, and others that depend on them."""
    found = []
    for index, action in enumerate(batch):
        before = batch[:index]
        needed = [
            closing
            for closing in closings
            if closing.position < action.position
            and not are_backports(closing.plan, action.plan)
            and (closing.plan.target == action.plan.target or depends_on(action, closing, before))
        ]
        if needed and action not in settled:
            found.append((action, without(needed[0])))
    return found


def _problem(run: Run, action: Action, before: Sequence[Action], approver: str) -> Problem | None:
    try:
        _require_valid(run, action, before)
        tool_of(action).recheck(run.context, action.plan.pins, approver)
    except Problem as problem:
        return problem
    return None


def is_still_valid(run: Run, batch: Sequence[Action]) -> bool:
    """Whether all of these waiting actions pass the checks that do not depend on who approves."""
    try:
        for index, action in enumerate(batch):
            _require_valid(run, action, batch[:index])
    except Problem:
        return False
    return True


def is_void(run: Run, batch: Sequence[Action]) -> bool:
    """Whether none of these waiting actions could be approved any more."""
    for index, action in enumerate(batch):
        try:
            _require_valid(run, action, batch[:index])
        except Problem as problem:
            if problem.code not in MENDABLE:
                continue
        return False
    return True


def _require_valid(run: Run, action: Action, before: Sequence[Action]) -> None:
    tool = tool_of(action)
    _require_requester_heard(run)
    require_same_grounds(tool, action.plan, run.context.after(other.plan for other in before))


def require_same_grounds(tool: Write, plan: Plan, context: Context) -> None:
    """What would refuse the proposal today voids it."""
    try:
        require_allowed(plan, context.config)
        now = read_grounds(tool, plan, context, at_click=True)
    except Problem as problem:
        if problem.code in (*MENDABLE, ALREADY_SO):
            raise
        # Asking again would only be refused, so the refusal's own advice stands.
        raise Problem("APPROVAL_VOID", problem.cause, problem.fix) from None
    if changed := differences(plan.grounds, now):
        raise void(" ".join(changed))


def _require_requester_heard(run: Run) -> None:
    request = run.request
    lowest = run.repo.config.respond_to
    if not (request.is_automation or run.in_terminal) and request.role < Role[lowest.upper()]:
        cause = f"The config now says `respond_to: {lowest}`, and the requester had the {request.role!s} role."
        raise Problem("APPROVAL_VOID", cause, "Someone with that role can ask for it.")


def _token_problem(run: Run, action: Action) -> Problem | None:
    try:
        writer(run, *tool_of(action).token_permissions())
    except Problem as problem:
        return problem
    return None


def _can_be_left_out(action: Action, batch: Sequence[Action]) -> bool:
    """A backport stands by itself. So does a closing, unless deleting a branch would close the pull request anyway."""
    if action.plan.tool == BACKPORT:
        return True
    if "close_issue" not in (action.plan.tool, *action.plan.also):
        return False
    on_a_pull = any(ground.name == "head" for ground in action.plan.grounds)
    return not (on_a_pull and any(other.plan.tool == "delete_branch" for other in batch))
