"""Proposals that are left out, because an earlier run in the thread waits for approval of the same."""

from collections.abc import Sequence

from core.actions.dependencies import BACKPORT
from core.domain.writes import Plan
from core.run import Run
from core.store import actions, runs, trace
from core.store.actions import Action, Result
from core.store.database import Tx
from core.text.outbound import code
from core.tools.already import already_so


def leave_out_what_waits_already(tx: Tx, run: Run, decided: Sequence[Action]) -> None:
    """Call this in the transaction that journals `decided`."""
    if not any(action.plan.tool == BACKPORT or run.request.is_automation for action in _waiting(decided)):
        return
    for record in runs.in_thread(tx, run.request, unfinished=True):
        earlier = _waiting(actions.of_run(tx, record.id))
        _leave_out_backports(_waiting(decided), earlier)
        if run.request.is_automation and record.request.is_automation:
            _leave_out_a_repeat(tx, run, _waiting(decided), earlier)


def _leave_out_backports(proposed: list[Action], earlier: list[Action]) -> None:
    """Several people's orders and a rule may all name one branch. Each backport stands by itself."""
    for action in proposed:
        same = next((other for other in earlier if _substance(other.plan) == _substance(action.plan)), None)
        if same and action.plan.tool == BACKPORT:
            branch = code(action.plan.arguments["branch"])
            action.state = "skipped"
            action.result = Result.of(already_so(f"The backport to {branch} waits for approval `{same.approval_id}`."))


def _leave_out_a_repeat(tx: Tx, run: Run, proposed: list[Action], earlier: list[Action]) -> None:
    """Otherwise a rule on comments would ask for the same approval again at each comment."""
    if proposed and [_substance(each.plan) for each in proposed] == [_substance(each.plan) for each in earlier]:
        for action in proposed:
            action.state = "repeat"
        trace.add(tx, run.id, trace.Entry("repeat", f"The same already waits for approval {earlier[0].approval_id}."))


def _waiting(batch: Sequence[Action]) -> list[Action]:
    return [action for action in batch if action.state == "waiting"]


def _substance(plan: Plan) -> tuple[object, ...]:
    """With its grounds, since an approval is void once those have changed."""
    return plan.tool, plan.arguments, plan.when, plan.grounds
