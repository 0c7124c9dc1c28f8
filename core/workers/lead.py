"""The lead worker: it reads, may start specialists, and proposes the run's writes."""

import re
from collections.abc import Sequence
from functools import partial

from core.actions.authority import authorise
from core.domain.call import Call
from core.domain.config import Automation
from core.domain.request import Grant
from core.errors import Problem
from core.run import Run
from core.store import actions, messages, runs, trace, workers
from core.store.actions import OPEN, SKIPPED, Action
from core.store.database import Tx
from core.store.messages import Message
from core.store.story import FAILED
from core.store.trace import Entry
from core.store.workers import LEAD, Worker
from core.text.outbound import code
from core.tools.catalog import canonical, tools
from core.tools.declare import Read
from core.tools.presets import presets
from core.workers import delegation, hooks, prompts, reads, writes
from core.workers.first_turn import open_lead
from core.workers.model_text import may_speak
from core.workers.routing.presets import Route
from core.workers.turns import Conversation, Stopped, Turn

LONGEST_PLAN = 2500
# Models fill in an optional argument rather than leave it out.
_NOTHING_MISSING = re.compile(
    r"(?:no|none|not|nothing|null|nil|n/?a|false|empty|undefined|unknown|keine?s?|aucune?|ningun[oa]|nenhuma?|无|なし|нет)\b",
    re.IGNORECASE,
)


def work(run: Run) -> bool:
    """Take the lead as far as it can go. False: it is parked until its specialists end, with nothing to report yet."""
    record = run.journal.record()
    lead = run.journal.read(workers.of_run).get(LEAD)
    route = Route.model_validate_json(record.route) if record.route else None
    if lead and lead.state != "running":
        return True
    try:
        if run.repo.config_problem:
            raise run.repo.config_problem
        if run.job.kind == "resume":
            _require_authority(run)
        if route is None or lead is None:
            route, lead = open_lead(run)
        _converse(run, route, lead)
    except delegation.Parked:
        return False
    except Stopped:
        pass
    except Problem as problem:
        finished = [w for w in run.journal.read(workers.of_run).values() if w.name != LEAD and w.state == "done"]
        reports = "\n\n".join(f"**{delegation.short_name(worker)}**\n\n{worker.output}" for worker in finished)
        words = _closing(run, route, reports) if route else []
        _end(run, lead or Worker(name=LEAD), "failed", messages.problem(problem), *words)
    return True


def _require_authority(run: Run) -> None:
    """An approval can come days later. It covers what it showed, and what follows rests on the requester again."""
    if grant := run.request.grant:
        if not any(_covers(automation, grant) for automation in run.repo.config.automations):
            raise Problem("NOT_ALLOWED", "The automation was taken out of the config, or narrowed.", "Ask by comment.")
    elif not (run.in_terminal or authorise(run)):
        cause = f"{code(run.request.sender)} may no longer ask here, so the run went no further."
        raise Problem("NOT_ALLOWED", cause, "Someone who may can ask for the rest.")


def _covers(automation: Automation, grant: Grant) -> bool:
    unasked = {*automation.allow} - {*automation.propose}
    return {*grant.allow} <= unasked and {*grant.propose} <= {*automation.allow, *automation.propose}


def _converse(run: Run, route: Route, lead: Worker) -> None:
    names = [*lead.tools, "finish", *delegation.offered(route, run.repo.config.workers, lead)]
    plans_first = route.note.action == "write_plan_first"
    conversation = Conversation(run, lead, prompts.definitions(names, with_plan=plans_first))
    while True:
        turn = conversation.turn()
        if not turn.calls:
            return _end(run, lead, "done", *_closing(run, route, turn.text))

        reading, writing = _sort(lead, turn.calls)
        results = dict(zip(reading, reads.read(run, LEAD, [turn.calls[i] for i in reading]), strict=True))
        batch = writes.write(run, turn.name, [_without_plan(turn.calls[i]) for i in writing])
        results |= dict(zip(writing, map(writes.result_of, batch), strict=True))
        # A plan belongs to the approval that it explains. Later text must not replace it on the check run.
        plan = _plan(turn)
        if plans_first and plan and any(each.approval_id for each in batch):
            run.journal.tell("plan", run.context.inert(plan, LONGEST_PLAN), LEAD)

        finish = next((call for call in turn.calls if call.name == "finish"), None)
        # `finish` counts only if the model has no read's result to look at, no faulty call to correct,
        # and no write that was passed over without its knowing.
        slipped = any(action.is_slip or action.result.code == SKIPPED for action in batch)
        if finish and not slipped and len(writing) + 1 == len(turn.calls):
            return _end(run, lead, "done", *_finish(run, route, turn, finish))
        if any(action.state in OPEN for action in batch):
            if _wait_for_approval(run, lead, turn):
                return None
            continue
        # The run ends here, or the model would propose again what a person or GitHub has turned down.
        if any(each.state in FAILED or (each.approval_id and each.state != "done") for each in batch):
            return _end(run, lead, "done")
        conversation.answer(
            [results[i] if i in results else _other(run, route, lead, turn, i) for i in range(len(turn.calls))]
        )


def _plan(turn: Turn) -> str:
    """The first plan among the turn's arguments, or else the text beside its calls."""
    for call in turn.calls:
        plan = call.args.get("plan") if isinstance(call.args, dict) and prompts.carries_plan(call.name) else None
        if isinstance(plan, str) and plan.strip():
            return plan
    return turn.text if turn.text.strip() else ""


def _without_plan(call: Call) -> Call:
    if not (isinstance(call.args, dict) and prompts.carries_plan(call.name)):
        return call
    return Call(call.name, {name: value for name, value in call.args.items() if name != "plan"})


def _sort(lead: Worker, calls: Sequence[Call]) -> tuple[list[int], list[int]]:
    """The positions of the reads and of the writes, among the tools that this run has."""
    held = {canonical(name) for name in lead.tools}
    known = {index: tools()[call.name] for index, call in enumerate(calls) if canonical(call.name) in held}
    reading = [index for index, tool in known.items() if issubclass(tool, Read)]
    return reading, [index for index in known if index not in reading]


def _other(run: Run, route: Route, lead: Worker, turn: Turn, index: int) -> str:
    call = turn.calls[index]
    if call.name in delegation.TOOLS:
        return delegation.answer(run, route, lead, f"{turn.name}:{index}", call)
    if call.name == "finish":
        return "Not yet: look at the other results first."
    if call.name in tools():
        run.journal.write(messages.add, _lacking(run, call.name))
    return "UNKNOWN_TOOL: This run does not have that tool. Use those that you were given, or finish and say so."


def _wait_for_approval(run: Run, lead: Worker, turn: Turn) -> bool:
    """False if a quick click has already settled the batch."""
    reads.pool(run, lead)

    def block(tx: Tx, run_id: int) -> bool:
        runs.require_live(tx, run_id)
        batch: list[Action] = [action for action in actions.of_run(tx, run_id) if action.batch == turn.name]
        waits = any(action.state in OPEN for action in batch)
        if waits:
            workers.save(tx, run_id, lead.model_copy(update={"state": "blocked"}))
            messages.replace_notes(tx, run_id, LEAD, lead.notes)
        return waits

    return run.journal.write(block)


def _finish(run: Run, route: Route, turn: Turn, call: Call) -> list[Message]:
    given = call.args if isinstance(call.args, dict) else {}
    beside = "" if route.note.action == "write_plan_first" else turn.text  # there, the text is a plan
    entries = _closing(run, route, str(given.get("answer") or beside))
    if missing := _missing_tool(given.get("missing_tool"), route):
        entries.append(_lacking(run, missing))
    return entries


def _missing_tool(given: object, route: Route) -> str:
    """What the model says that it lacked. Empty if it names nothing, or a tool that it had."""
    name = given.strip(" \t\n`'\"()[]<>*.-–—") if isinstance(given, str) else ""
    held = {*map(canonical, route.tools), "finish", *delegation.TOOLS}
    if _NOTHING_MISSING.match(name.replace("_", " ")) or canonical(name) in held:
        return ""
    return name if any(letter.isalpha() for letter in name) else ""


def _lacking(run: Run, name: str) -> Message:
    """A note on how to get the tool. It never quotes the model, whose words nobody has judged.

    An automation's problems stay in the audit trail, since its thread may be a stranger's.
    """
    say = partial(Message, "problem" if run.request.grant else "note")
    if name not in tools():
        fix = "Ask for that part in a request of its own, or add its tool with `include:` in `.github/countersign.yml`."
        return say(f"The model lacked a tool for part of this. {fix}")
    holders = [each.name for each in presets().values() if each.routable and name in each.tools]
    if tools()[name].personal:
        fix = "Only `countersign ask` offers it."
    elif canonical(name) in map(canonical, run.repo.config.exclude):
        fix = "Take it out of `exclude:` in `.github/countersign.yml`."
    elif run.request.grant and not issubclass(tools()[name], Read) and not run.request.grant.lists(canonical(name)):
        fix = f"Add `propose: [{name}]` to the automation in `.github/countersign.yml`."
    elif holders and not run.repo.config.preset:
        separately = f"Ask for that in a request of its own (preset {code(holders[0])})"
        fix = f"{separately}, or add `include: [{name}]` to `.github/countersign.yml`."
    else:
        fix = f"Add `include: [{name}]` to `.github/countersign.yml`."
    return say(f"This run did not have the tool `{name}`. {fix}")


def _closing(run: Run, route: Route, words: str) -> list[Message]:
    """A model's words are posted only where the request itself asked for an answer."""
    if not words.strip():
        return []
    if may_speak(run, route):
        return [Message("closing", run.context.inert(words), LEAD)]
    return [Message("withheld", words, LEAD)]


def _end(run: Run, lead: Worker, state: workers.State, *told: Message) -> None:
    lead.state = state
    ending = Entry("worker_finish" if state == "done" else "worker_fail", "", LEAD)
    reads.pool(run, lead)

    def end(tx: Tx, run_id: int) -> None:
        runs.require_live(tx, run_id)
        workers.save(tx, run_id, lead)
        messages.replace_notes(tx, run_id, LEAD, lead.notes)
        messages.add(tx, run_id, *told)
        trace.add(tx, run_id, ending)

    run.journal.write(end)
    hooks.emit(run, "on_worker_finish" if state == "done" else "on_worker_fail", lead, state)
