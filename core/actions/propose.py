"""From tool calls to journalled actions: check each, have it judged, and put it to the gate."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from core.actions import gate
from core.actions.dependencies import depends_on, hindrance, is_a_models, touch_the_same
from core.actions.orders import ordered, with_its_merge, with_queued_order
from core.config.parse import CONFIG_PATH
from core.domain.call import Call
from core.domain.config import Config
from core.domain.writes import Decision
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import actions, approvals, runs
from core.store.actions import SKIPPED, Action, Result, State
from core.store.database import Tx
from core.tools.already import ALREADY_SO
from core.tools.catalog import canonical, tools
from core.tools.declare import Plan, Write
from core.tools.grounds import read_grounds
from core.tools.order_grounds import as_given
from core.tools.prepare import parse, prepare

SHOWN_WHOLE = 61_000  # bytes of one approval's actions. A check run's summary ends at 65,535.
MOST_ACTIONS = 100  # in one batch
FOLLOWS = "It comes after an action that waits, and may depend on it."

Planned = Plan | Action  # an Action here is a call that was refused while it was checked


def plan(run: Run, batch: str, calls: Sequence[Call]) -> list[Planned]:
    """One item for each call. Calls are planned in parallel, except those whose tool must know the earlier plans."""
    has_read_private = run.in_terminal and run.journal.read(_has_read_private)

    def check(index: int, earlier: Sequence[Plan] = ()) -> Planned:
        call = calls[index]
        try:
            prepared = _plan_of(run, call, index, earlier)
        except Problem as problem:
            return refused(batch, call.name, target_of(run, call), problem)
        if has_read_private and prepared.risk == 1:
            why = "This run has read your notifications or gists, which others may not see."
            return replace(prepared, risk=2, why_risky=why)
        return prepared

    independent = [index for index, call in enumerate(calls) if not _is_planned_in_order(call)]
    results = parallel(*(partial(check, index) for index in independent))
    checked = dict(zip(independent, results, strict=True))
    planned: list[Planned] = []
    for index in range(len(calls)):
        earlier = [item for item in planned if isinstance(item, Plan)]
        planned.append(checked[index] if index in checked else check(index, earlier))
    return planned


def _plan_of(run: Run, call: Call, index: int, earlier: Sequence[Plan]) -> Plan:
    """Raises the Problem for which the call is refused."""
    if call.refusal:
        raise call.refusal
    if index >= MOST_ACTIONS:
        cause = f"At most {MOST_ACTIONS} writes can be proposed at once."
        raise Problem("TOO_MANY_WRITES", cause, "Ask for the rest separately.")
    tool = parse(canonical(call.name), call.args)
    if not isinstance(tool, Write):  # a package's tool has taken the name of the command's
        raise Problem("REFUSED", f"The installed tool `{tool.tool_name}` only reads.", "Do it by hand.")
    prepared = prepare(tool, run.context.after(earlier))
    require_allowed(prepared, run.repo.config)
    if call.when:
        prepared = ordered(run, prepared, call.when)
    prepared = with_its_merge(run, prepared, earlier)
    return with_queued_order(run, prepared)


def _is_planned_in_order(call: Call) -> bool:
    tool = tools().get(canonical(call.name))
    return tool is not None and issubclass(tool, Write) and tool.planned_in_order


def target_of(run: Run, call: Call) -> int | None:
    """The thread that a call meant, though it has no plan."""
    try:
        tool = parse(canonical(call.name), call.args)
    except Problem:
        return None
    arguments = tool.model_dump()
    return (arguments["number"] or run.request.number) if "number" in arguments else None


def require_allowed(plan: Plan, config: Config) -> None:
    if barred := [name for name in (plan.tool, *plan.also) if name in config.exclude]:
        fix = f"Do it by hand, or take it out of `exclude:` in `{CONFIG_PATH}`."
        raise Problem("REFUSED", f"The config excludes `{barred[0]}`.", fix)


def _has_read_private(tx: Tx, run_id: int) -> bool:
    record = runs.get(tx, run_id)
    return record is not None and record.read_private


def refused(batch: str, tool: str, target: int | None, problem: Problem) -> Action:
    """Its arguments are not kept: they may hold a credential."""
    return Action(
        batch=batch,
        plan=Plan(tool=tool, arguments={}, title=_in_words(tool, target), risk=0, target=target),
        decision=Decision(verdict="refuse", reason=problem.cause),
        state="skipped" if problem.code == ALREADY_SO else "refused",
        result=Result.of(problem),
    )


def _in_words(tool: str, target: int | None) -> str:
    """A title that holds no argument: "Merge #2", "Add labels on #2", "Create release"."""
    words = canonical(tool).replace("_", " ").capitalize()
    if target is None:
        return words
    verb = re.fullmatch(r"(\w+) (?:issue|pull request)", words)
    return f"{verb[1]} #{target}" if verb else f"{words} on #{target}"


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
            item = Action(batch=batch, plan=item, decision=decision, state="ready")
            if decision.verdict == "run" and _follows_a_waiting_one(item, decided):
                item.decision = replace(decision, verdict="ask", reason=FOLLOWS)
            item.state = _first_state(item, [*earlier, *decided], run.repo.config)
        decided.append(item)
    if any(map(_needs_grounds, decided)):
        decided = _fitted(parallel(*(partial(_with_grounds, run, action, decided) for action in decided)))
    for index, action in enumerate(decided):
        action.position = len(earlier) + index
        if action.state in ("ready", "waiting", "dry_run") and (problem := hindrance(action, decided[:index])):
            _skip(action, problem)
    if run.request.is_outsiders:
        _refuse_as_a_whole(decided)
    return decided


def _refuse_as_a_whole(decided: Sequence[Action]) -> None:
    """An outsider is lent a whole sentence. Where the gate refuses a part of it, the rest is not done either."""
    if not any(map(_was_refused_by_the_gate, decided)):
        return
    for action in decided:
        if action.state in ("ready", "dry_run"):
            _skip(action, Problem(SKIPPED, "It is part of the same shortcut.", "Ask a maintainer."))


def _was_refused_by_the_gate(action: Action) -> bool:
    """One that was refused before the gate, while it was planned, has the code of its problem."""
    return action.state == "refused" and not action.result.code


def _skip(action: Action, problem: Problem) -> None:
    action.state = "skipped"
    action.decision = Decision(verdict="refuse", reason=problem.cause)
    action.result = Result.of(problem)
    if is_a_models(action):  # as in a refusal, the reply quotes no name that a model chose
        action.plan.title = _in_words(action.plan.tool, action.plan.target)


def _first_state(action: Action, earlier: Sequence[Action], config: Config) -> State:
    if repeats(action.plan, earlier):
        return "repeat"
    if action.decision.verdict == "refuse":
        return "refused"
    if config.dry_run:
        return "dry_run"
    return "ready" if action.decision.verdict == "run" else "waiting"


def _follows_a_waiting_one(action: Action, before: Sequence[Action]) -> bool:
    """A person may still reject what waits. The rest of a model's turn waits with it, even the rest of a series."""
    waiting = [other for other in before if other.decision.verdict == "ask" and other.state != "repeat"]
    return any(is_a_models(action) or depends_on(action, other, before) for other in waiting)


def _needs_grounds(action: Action) -> bool:
    """Only what waits, for a person or a condition. So a write that runs at once reads nothing for them."""
    return action.state == "waiting" or (action.state == "ready" and action.plan.when is not None)


def _with_grounds(run: Run, action: Action, batch: Sequence[Action]) -> Action:
    if not _needs_grounds(action):
        return action
    at_once = [other.plan for other in batch if other.state == "ready" and not other.plan.when]
    waiting = [other.plan for other in batch[: batch.index(action)] if other.state == "waiting"]
    tool = declared(action.plan).model_validate(action.plan.arguments)
    try:
        action.plan.grounds = read_grounds(tool, action.plan, run.context.after([*at_once, *waiting]))
    except Problem as problem:
        return refused(action.batch, action.plan.tool, action.plan.target, problem)
    if action.state == "ready":
        action.plan.grounds = as_given(action.plan.grounds)
    return action


def _fitted(decided: Sequence[Action]) -> list[Action]:
    """Refuses each waiting action for which the check run has no room left."""
    fitted = []
    room = SHOWN_WHOLE
    for action in decided:
        size = _shown_size(action) if action.state == "waiting" else 0
        if size > room:
            cause = "Together with the other waiting actions, it is too large to show whole."
            problem = Problem("REFUSED", cause, "Ask for it separately.")
            fitted.append(refused(action.batch, action.plan.tool, action.plan.target, problem))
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
    """A write that is repeated within one run happens once, unless one in between has reversed it."""
    for action in reversed(earlier):
        if action.state in ("refused", "failed", "skipped"):
            continue
        if (action.plan.tool, action.plan.arguments, action.plan.when) == (plan.tool, plan.arguments, plan.when):
            return True
        if action.plan.tool != plan.tool and touch_the_same(action.plan, plan):
            return False
    return False


def journal(tx: Tx, run_id: int, decided: Sequence[Action]) -> None:
    """Store a batch, with one approval for all that wait."""
    runs.require_live(tx, run_id)
    waiting = [action for action in decided if action.state == "waiting"]
    if waiting:
        approval_id = approvals.add(tx, run_id)
        for action in waiting:
            action.approval_id = approval_id
    actions.add(tx, run_id, decided)
