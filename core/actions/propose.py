"""From tool calls to journalled actions: check each, have it judged, and put it to the gate."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from core.actions import gate
from core.domain.call import Call
from core.domain.config import Config
from core.domain.writes import Decision
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import actions, approvals, runs
from core.store.actions import Action, Result
from core.store.database import Tx
from core.store.workers import LEAD
from core.text.outbound import code
from core.tools.already import ALREADY_SO
from core.tools.catalog import canonical, tools
from core.tools.declare import Plan, Write
from core.tools.grounds import read_grounds
from core.tools.prepare import parse, prepare

SHOWN_WHOLE = 61_000  # bytes of one approval's actions. A check run's summary ends at 65,535.
MOST_ACTIONS = 100  # in one batch
BOOKKEEPING = ("add_labels", "remove_label", "add_assignees", "remove_assignees")
FOLLOWS = "It comes after an action that waits, and may depend on it."

Planned = Plan | Action  # an Action here is a call that was refused while it was checked


def plan(run: Run, batch: str, calls: Sequence[Call]) -> list[Planned]:
    confided = run.in_terminal and run.journal.read(_has_read_private)

    def check(index: int, call: Call) -> Planned:
        try:
            if index >= MOST_ACTIONS:
                cause = f"At most {MOST_ACTIONS} writes can be proposed at once."
                raise Problem("TOO_MANY_WRITES", cause, "Ask for the rest separately.")
            tool = parse(canonical(call.name), call.args)
            assert isinstance(tool, Write)
            prepared = prepare(tool, run.context)
            require_allowed(prepared, run.repo.config)
            if confided and prepared.risk == 1:
                why = "This run has read your notifications or gists, which others may not see."
                return replace(prepared, risk=2, why_risky=why)
            return prepared
        except Problem as problem:
            return refused(batch, call.name, problem)

    return parallel(*(partial(check, index, call) for index, call in enumerate(calls)))


def require_allowed(plan: Plan, config: Config) -> None:
    if barred := [name for name in (plan.tool, *plan.also) if name in config.exclude]:
        fix = "Do it by hand, or take it out of `exclude:` in `.github/countersign.yml`."
        raise Problem("REFUSED", f"The config excludes `{barred[0]}`.", fix)


def _is_a_models(batch: str) -> bool:
    """A model's batch is named after the lead's turn that proposed it."""
    return batch.startswith(f"{LEAD}:")


def _has_read_private(tx: Tx, run_id: int) -> bool:
    record = runs.get(tx, run_id)
    return record is not None and record.read_private


def refused(batch: str, tool: str, problem: Problem) -> Action:
    """Its arguments are not kept: they may hold a credential."""
    return Action(
        batch=batch,
        plan=Plan(tool=tool, arguments={}, title=code(tool), risk=0),
        decision=Decision(verdict="refuse", reason=problem.cause),
        state="skipped" if problem.code == ALREADY_SO else "refused",
        result=Result.of(problem),
    )


def declared(plan: Plan) -> type[Write]:
    tool = tools()[plan.tool]
    assert issubclass(tool, Write)
    return tool


def put_to_gate(
    run: Run,
    batch: str,
    planned: Sequence[Planned],
    ratings: Sequence[gate.Rating],
    earlier: Sequence[Action] = (),
    sealed: bool = False,
) -> list[Action]:
    """One action for each call, in order."""
    decided: list[Action] = []
    for item, rating in zip(planned, ratings, strict=True):
        if isinstance(item, Plan):
            decision = gate.decide(item, declared(item), run.request, run.repo.config, rating, sealed)
            if decision.verdict == "run" and _follows_a_waiting_one(item, decided):
                decision = Decision(verdict="ask", reason=FOLLOWS, risk=decision.risk, intent=decision.intent)
            state: Any = {"run": "ready", "ask": "waiting", "refuse": "refused"}[decision.verdict]
            if repeats(item, [*earlier, *decided]):
                state = "repeat"
            elif run.repo.config.dry_run and state != "refused":
                state = "dry_run"
            item = Action(batch=batch, plan=item, decision=decision, state=state)
        decided.append(item)
    if any(action.state == "waiting" for action in decided):
        decided = _fitted(parallel(*(partial(_with_grounds, run, action) for action in decided)))
    for position, action in enumerate(decided, len(earlier)):
        action.position = position
    return decided


def _follows_a_waiting_one(plan: Plan, before: Sequence[Action]) -> bool:
    """Whether this write may report or build on an earlier one of its batch, which a person may still reject.

    Any write of a model's may. Of commands, bookkeeping such as a label does not, nor does one of a series: the same
    tool on another thread, like the warnings of `stale`.
    """
    waiting = [action for action in before if action.decision.verdict == "ask" and action.state != "repeat"]
    if any(_is_a_models(action.batch) for action in waiting):
        return True
    in_series = all(action.plan.tool == plan.tool and action.plan.target != plan.target for action in waiting)
    is_bookkeeping = plan.risk == 0 or plan.tool in BOOKKEEPING
    return bool(waiting) and not is_bookkeeping and not in_series


def _with_grounds(run: Run, action: Action) -> Action:
    """Only what waits has grounds, so a write that runs at once reads nothing for them."""
    if action.state == "waiting":
        tool = declared(action.plan).model_validate(action.plan.arguments)
        try:
            action.plan.grounds = read_grounds(tool, action.plan, run.context)
        except Problem as problem:
            return refused(action.batch, action.plan.tool, problem)
    return action


def _fitted(decided: Sequence[Action]) -> list[Action]:
    """Refuses each waiting action for which the check run has no room left."""
    fitted = []
    room = SHOWN_WHOLE
    for action in decided:
        size = _shown_size(action) if action.state == "waiting" else 0
        if size > room:
            cause = "Together with the other waiting actions, it is too large to show whole."
            fitted.append(refused(action.batch, action.plan.tool, Problem("REFUSED", cause, "Ask for it separately.")))
        else:
            room -= size
            fitted.append(action)
    return fitted


def _shown_size(action: Action) -> int:
    plan = action.plan
    lines = [plan.title, action.decision.reason, plan.preview, *plan.facts]
    lines += [f"{plan.title}: {objection}" for objection in plan.objections]
    return len("\n- ".join(lines).encode()) + 80


def repeats(plan: Plan, earlier: Sequence[Action]) -> bool:
    """A write that is repeated within one run happens once."""
    return any(
        (action.plan.tool, action.plan.arguments) == (plan.tool, plan.arguments)
        for action in earlier
        if action.state not in ("refused", "failed", "skipped")
    )


def journal(tx: Tx, run_id: int, decided: Sequence[Action]) -> None:
    """Store a batch, with one approval for all that wait."""
    runs.require_live(tx, run_id)
    waiting = [action for action in decided if action.state == "waiting"]
    if waiting:
        approval_id = approvals.add(tx, run_id)
        for action in waiting:
            action.approval_id = approval_id
    actions.add(tx, run_id, decided)
