"""The lead worker: it reads, may start specialists, and proposes the run's writes."""

from collections.abc import Sequence
from typing import Any

from core.actions.authority import authorise
from core.actions.receipt.render import render
from core.domain.automation import Automation
from core.domain.call import Call
from core.domain.request import Grant
from core.errors import Problem
from core.run import Run
from core.store import actions, messages, runs, trace, workers
from core.store.actions import OPEN, SKIPPED, Action
from core.store.database import Tx
from core.store.journal import Journal
from core.store.messages import Message
from core.store.story import FAILED
from core.store.trace import Entry
from core.store.workers import LEAD, Worker
from core.text.outbound import code
from core.tools.catalog import canonical, tools
from core.tools.declare import Read
from core.workers import delegation, further_tools, hooks, missing_tools, prompts, questions, reads, replacing, writes
from core.workers.first_turn import open_lead
from core.workers.model_text import has_a_doubtful_review, may_speak, must_hold_words_back
from core.workers.reviewing import briefing, other_words, unmended
from core.workers.routing.presets import Route
from core.workers.turns import Conversation, Stopped, Turn

LONGEST_PLAN = 2500  # characters
_ANSWERS = ("add_issue_comment", "add_discussion_comment")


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
            nothing_new = briefing.nothing_new(run)
            if nothing_new:
                _end(run, Worker(name=LEAD), "done", Message("note", nothing_new))
                return True
            route, lead = open_lead(run)
        _converse(run, route, lead)
    except delegation.Parked:
        return False
    except Stopped:
        pass
    except Problem as problem:
        findings = _closing(run, route, _finished_reports(run.journal)) if route else []
        _end(run, lead or Worker(name=LEAD), "failed", messages.problem(problem), *findings)
    return True


def _finished_reports(journal: Journal) -> str:
    """What the specialists found, for a lead that failed before it could sum that up."""
    everyone = journal.read(workers.of_run).values()
    finished = [worker for worker in everyone if worker.name != LEAD and worker.state == "done"]
    return "\n\n".join(f"**{delegation.short_name(worker)}**\n\n{worker.output}" for worker in finished)


def _require_authority(run: Run) -> None:
    """An approval can come days later. It covers what it showed, and what follows rests on the requester again."""
    grant = run.request.grant
    if grant:
        if not any(_covers(automation, grant) for automation in run.repo.config.automations):
            raise Problem("NOT_ALLOWED", "The automation was taken out of the config, or narrowed.", "Ask by comment.")
    elif not run.in_terminal:
        may_ask = authorise(run)
        if not may_ask:
            cause = f"{code(run.request.sender)} may no longer ask here, so the run went no further."
            raise Problem("NOT_ALLOWED", cause, "Someone who may can ask for the rest.")


def _covers(automation: Automation, grant: Grant) -> bool:
    """Whether an entry of today's config still gives all that the run was granted."""
    may_run = set(automation.allow) - set(automation.propose)
    may_propose = set(automation.allow) | set(automation.propose)
    return may_run.issuperset(grant.allow) and may_propose.issuperset(grant.propose)


def _converse(run: Run, route: Route, lead: Worker) -> None:
    """Take turns with the model until the lead has ended, or waits for an approval."""
    conversation = Conversation(run, lead, _definitions(run, route, lead))
    while True:
        turn = _next_turn(run, conversation)
        if not turn.calls:
            _end(run, lead, "done", *_last_words(run, route, turn.text))
            return

        wanted = [name for call in turn.calls for name in missing_tools.asked_for(call)]
        route = further_tools.add(run, route, turn.name, wanted)
        read_calls, write_calls = _reads_and_writes(route, turn.calls)
        read_results = reads.read(run, LEAD, list(read_calls.values()))
        batch = writes.write(run, turn.name, [_without_plan(call) for call in write_calls.values()])
        if route.note.action == "write_plan_first":
            _keep_plan(run, turn, batch)

        finish = next((call for call in turn.calls if call.name == "finish"), None)
        if finish and _may_finish(turn, batch) and not _got_tools(route, lead, finish):
            _end(run, lead, "done", *_finish(run, route, turn, finish))
            return
        if any(action.state in OPEN for action in batch):
            is_waiting = _wait_for_approval(run, lead, turn)
            if is_waiting:
                return
            continue  # the same turn comes again, and finds its actions settled
        # The run ends here, or the model would propose again what a person or GitHub has turned down.
        if any(_was_turned_down(action) for action in batch):
            _end(run, lead, "done")
            return

        results = dict(zip(read_calls, read_results, strict=True))
        results.update(zip(write_calls, map(writes.result_of, batch), strict=True))
        for position in range(len(turn.calls)):
            if position not in results:
                results[position] = _answer_other_call(run, route, lead, turn, position)
        lead.tools = route.tools  # stored with the answer, from which on the model is offered them
        conversation.definitions = _definitions(run, route, lead)
        conversation.answer([results[position] for position in sorted(results)])


def _next_turn(run: Run, conversation: Conversation) -> Turn:
    """If there is no further one, or it is the last, a review that was sent back to the model is not lost."""
    try:
        turn = conversation.turn()
    except Problem:
        unmended.propose(run, conversation)
        raise
    if all(call.name == "finish" for call in turn.calls):
        unmended.propose(run, conversation)
    return turn


def _keep_plan(run: Run, turn: Turn, batch: Sequence[Action]) -> None:
    """A plan belongs to the approval that it explains. Later text must not replace it on the check run."""
    plan = _plan(turn)
    if plan and any(action.approval_id for action in batch) and not must_hold_words_back(run):
        run.journal.tell("plan", run.context.inert(plan, LONGEST_PLAN), LEAD)


def _may_finish(turn: Turn, batch: Sequence[Action]) -> bool:
    """Not while the model has a read's result to look at, a faulty call to correct, or a skipped write to learn of."""
    rest_are_writes = len(batch) + 1 == len(turn.calls)
    needs_a_look = any(action.is_slip or action.result.code == SKIPPED for action in batch)
    return rest_are_writes and not needs_a_look


def _definitions(run: Run, route: Route, lead: Worker) -> list[dict[str, Any]]:
    names = [*lead.tools, "finish", *delegation.offered(route, run.repo.config.workers, lead)]
    return prompts.definitions(names, with_plan=route.note.action == "write_plan_first")


def _got_tools(route: Route, lead: Worker, finish: Call) -> bool:
    """Whether the run now has a tool that this `finish` asked for, and that the model has not been offered yet."""
    new = {canonical(name) for name in route.tools if name not in lead.tools}
    return any(canonical(name) in new for name in missing_tools.asked_for(finish))


def _was_turned_down(action: Action) -> bool:
    if action.approval_id:
        return action.state != "done"
    return action.state in FAILED


def _plan(turn: Turn) -> str:
    """The first plan among the turn's arguments, or else the text beside its calls."""
    for call in turn.calls:
        plan = call.args.get("plan") if _may_carry_plan(call) else None
        if isinstance(plan, str) and plan.strip():
            return plan
    return turn.text if turn.text.strip() else ""


def _without_plan(call: Call) -> Call:
    if not _may_carry_plan(call):
        return call
    return Call(call.name, {name: value for name, value in call.args.items() if name != "plan"})


def _may_carry_plan(call: Call) -> bool:
    return isinstance(call.args, dict) and prompts.carries_plan(call.name)


def _reads_and_writes(route: Route, calls: Sequence[Call]) -> tuple[dict[int, Call], dict[int, Call]]:
    """The calls of the catalog's tools that this run has, by their position in the turn."""
    held = {canonical(name) for name in route.tools}
    read_calls = {}
    write_calls = {}
    for position, call in enumerate(calls):
        if canonical(call.name) not in held:
            continue
        if issubclass(tools()[call.name], Read):
            read_calls[position] = call
        else:
            write_calls[position] = call
    return read_calls, write_calls


def _answer_other_call(run: Run, route: Route, lead: Worker, turn: Turn, position: int) -> str:
    call = turn.calls[position]
    if call.name in delegation.TOOLS:
        return delegation.answer(run, route, lead, f"{turn.name}:{position}", call)
    if call.name == "finish" and _got_tools(route, lead, call):
        return prompts.tools_added(route, lead.tools)
    if call.name == "finish":
        return "Not yet: look at the other results first."
    if call.name in tools():
        run.journal.write(messages.add, missing_tools.note(call.name, run.repo.config, run.request.grant))
    return "UNKNOWN_TOOL: This run does not have that tool. Use those that you were given, or finish and say so."


def _wait_for_approval(run: Run, lead: Worker, turn: Turn) -> bool:
    """False if a quick click has already settled the batch."""
    reads.merge_findings(run, lead)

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
    """What a call of `finish` adds to the reply."""
    given = call.args if isinstance(call.args, dict) else {}
    beside = "" if route.note.action == "write_plan_first" else turn.text  # there, the text is a plan
    entries = _last_words(run, route, str(given.get("answer") or beside), given.get("question"))
    missing = missing_tools.named(given.get("missing_tool"), route)
    if missing:
        entries.append(missing_tools.note(missing, run.repo.config, run.request.grant))
    return entries


def _last_words(run: Run, route: Route, words: str, question: object = None) -> list[Message]:
    """The closing words, and at most one question, which may also stand in closing words that are withheld."""
    held_back = _held_back_by_a_review(run, route, words)
    asked = _checked_question(run, question)
    if held_back:
        return [*held_back, *asked]
    closing = _closing(run, route, words)
    if not asked and not may_speak(run, route):
        asked = questions.in_closing(run, route, words)
    return [*closing, *asked]


def _checked_question(run: Run, question: object) -> list[Message]:
    """A reviewer's question may hold a finding, so it is checked like the reviewer's other words."""
    asked = questions.asked(run, question)
    if any(each.kind == "question" for each in asked) and not other_words.may_be_posted(run, str(question)):
        return [Message("withheld", str(question), LEAD), Message("note", render("review_answer_withheld"))]
    return asked


def _held_back_by_a_review(run: Run, route: Route, words: str) -> list[Message]:
    """What stands in the place of a reviewer's closing words, if those are not to be posted."""
    if not words.strip() or must_hold_words_back(run):
        return []
    withheld = Message("withheld", words, LEAD)
    if other_words.add_nothing(run):
        return [withheld]
    could_be_posted = may_speak(run, route) or questions.in_closing(run, route, words)
    if not could_be_posted or other_words.may_be_posted(run, words):
        return []
    return [withheld, Message("note", render("review_answer_withheld"))]


def _closing(run: Run, route: Route, words: str) -> list[Message]:
    """A model's words are posted only where the request itself asked for an answer."""
    if not words.strip():
        return []
    if not may_speak(run, route):
        told = [Message("withheld", words, LEAD)]
        if route.wants_answer and has_a_doubtful_review(run):
            told.append(Message("note", render("review_answer_withheld")))
        return told
    shown = run.context.inert(words)
    return [] if _is_posted(run, shown) else [Message("closing", shown, LEAD)]


def _is_posted(run: Run, words: str) -> bool:
    """Asked to answer someone, a model may give the same answer as a comment and as its closing words."""
    if run.in_terminal:
        return False
    done = [action.plan for action in run.journal.read(actions.of_run) if action.state == "done"]
    bodies = [plan.arguments["body"] for plan in done if plan.tool in _ANSWERS and plan.target == run.request.number]
    return any(body.rstrip().endswith(words.strip()) for body in bodies)


def _end(run: Run, lead: Worker, state: workers.State, *told: Message) -> None:
    lead.state = state
    told += tuple(replacing.still_waiting(run))
    ending = Entry("worker_finish" if state == "done" else "worker_fail", "", LEAD)
    reads.merge_findings(run, lead)

    def end(tx: Tx, run_id: int) -> None:
        runs.require_live(tx, run_id)
        workers.save(tx, run_id, lead)
        messages.replace_notes(tx, run_id, LEAD, lead.notes)
        messages.add(tx, run_id, *told)
        trace.add(tx, run_id, ending)

    run.journal.write(end)
    hooks.emit(run, "on_worker_finish" if state == "done" else "on_worker_fail", lead, state)
