"""A specialist's job: read within its brief, and report to its parent."""

import json

from core.errors import Problem, RetryLater
from core.models.endings import Unfinished
from core.run import Run
from core.services import Services
from core.store import runs, trace, workers
from core.store.database import Tx
from core.store.jobs import Job
from core.store.trace import Entry
from core.store.workers import LEAD, Worker
from core.text.secrets import redact
from core.workers import budget, delegation, further_tools, hooks, prompts, reads
from core.workers.briefs import Brief
from core.workers.routing.presets import Route
from core.workers.turns import Conversation, Stopped, Turn

LONGEST_REPORT = 20_000  # characters


def run_specialist(services: Services, job: Job) -> None:
    run, worker = _load(services, job, job)
    if worker.state != "running":
        return
    try:
        report = _work(run, worker)
        _end(run, worker, "done", report)
    except (delegation.Parked, Stopped):
        return
    except runs.Cancelled:
        _end(run, worker, "skipped", "The run was cancelled.")
    except Problem as problem:
        worker.failures += 1
        is_final = problem.code == budget.EXCEEDED or isinstance(problem, Unfinished)
        if is_final or worker.failures > run.repo.config.workers.retries:
            _end(run, worker, "failed", problem.markdown)
            return
        run.journal.write(workers.save_if_running, worker)
        raise RetryLater(0.2, problem.cause) from problem


def give_up(services: Services, job: Job, failed: Job, problem: Problem) -> None:
    """End the specialist whose own job has `failed` for good, so that its parent can go on."""
    run, worker = _load(services, job, failed)
    _end(run, worker, "failed", problem.markdown)


def _load(services: Services, job: Job, about: Job) -> tuple[Run, Worker]:
    """The run and the specialist of the job `about`, held under the lease of `job`."""
    run = Run.load(services, job, about.run_id or 0)
    assert run is not None
    name = json.loads(about.payload)["worker"]
    return run, run.journal.read(workers.of_run)[name]


def _work(run: Run, worker: Worker) -> str:
    route = Route.model_validate_json(run.journal.record().route or "")
    everyone = run.journal.read(workers.of_run)
    brief = Brief.model_construct(**worker.brief)
    if not worker.task:
        parent = delegation.parent_name(worker)
        before = {name: everyone[f"{parent}/{name}"].output for name in brief.depends_on}
        worker.task = prompts.assignment(everyone[LEAD].task, brief, before)
        run.journal.log("worker_start", brief.objective, worker.name)
        hooks.emit(run, "on_worker_start", worker, brief.objective)
    extra = delegation.offered(route, run.repo.config.workers, worker)
    conversation = Conversation(run, worker, prompts.definitions([*worker.tools, *extra]))
    feedback = worker.feedback
    if feedback:
        worker.feedback = ""  # first, since telling it stores the worker
        conversation.tell(feedback)
    while True:
        turn = conversation.turn()
        if turn.calls:
            conversation.answer(_results(run, route, worker, turn))
            continue
        lacking = brief.lacks(turn.text)
        if lacking is None:
            return turn.text
        conversation.tell(f"{lacking} Give the whole report again.")  # the job's next try goes on from here
        raise Problem("INVALID_OUTPUT", "Its report did not have the form that its brief requires.", "Ask again.")


def _results(run: Run, route: Route, worker: Worker, turn: Turn) -> list[str]:
    readable = {*worker.tools, *further_tools.public_reads(run.repo.config)}
    read_calls = [call for call in turn.calls if call.name in readable]
    found = iter(reads.read(run, worker.name, read_calls))
    results = []
    for index, call in enumerate(turn.calls):
        if call.name in readable:
            results.append(next(found))
        elif call.name in delegation.TOOLS:
            results.append(delegation.answer(run, route, worker, f"{turn.name}:{index}", call))
        else:
            held = ", ".join(worker.tools)
            results.append(f"UNKNOWN_TOOL: You only read, with: {held}. Put anything else in your report.")
    return results


def _end(run: Run, worker: Worker, state: workers.State, output: str) -> None:
    worker.state = state
    worker.output = redact(output)[:LONGEST_REPORT]

    def end(tx: Tx, run_id: int) -> None:
        was_running = workers.save_if_running(tx, run_id, worker)
        if was_running:
            kind = "worker_finish" if state == "done" else "worker_fail"
            trace.add(tx, run_id, Entry(kind, worker.output, worker.name))
            delegation.advance(tx, run, worker.batch)

    run.journal.write(end)
    hooks.emit(run, "on_worker_finish" if state == "done" else "on_worker_fail", worker, state)
