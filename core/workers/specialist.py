"""A specialist's job: read within its brief, and report to its parent."""

import json

from core.errors import Problem, RetryLater
from core.models.chat import Unfinished
from core.run import Run
from core.services import Services
from core.store import runs, trace, workers
from core.store.database import Tx
from core.store.jobs import Job
from core.store.trace import Entry
from core.store.workers import LEAD, Worker
from core.text.secrets import redact
from core.workers import budget, delegation, hooks, prompts, reads
from core.workers.briefs import Brief
from core.workers.routing.presets import Route
from core.workers.turns import Conversation, Stopped, Turn

LONGEST_REPORT = 20_000


def run_specialist(services: Services, job: Job) -> None:
    run, worker = _load(services, job, job)
    if worker.state != "running":
        return None
    try:
        _end(run, worker, "done", _work(run, worker))
    except (delegation.Parked, Stopped):
        return None
    except runs.Cancelled:
        _end(run, worker, "skipped", "The run was cancelled.")
    except Problem as problem:
        worker.failures += 1
        is_final = problem.code == budget.EXCEEDED or isinstance(problem, Unfinished)
        if is_final or worker.failures > run.repo.config.workers.retries:
            return _end(run, worker, "failed", problem.markdown)
        run.journal.write(workers.save_if_running, worker)
        raise RetryLater(0.2, problem.cause) from problem


def give_up(services: Services, job: Job, failed: Job, problem: Problem) -> None:
    _end(*_load(services, job, failed), "failed", problem.markdown)


def _load(services: Services, job: Job, about: Job) -> tuple[Run, Worker]:
    run = Run.load(services, job, about.run_id or 0)
    assert run is not None
    return run, run.journal.read(workers.of_run)[json.loads(about.payload)["worker"]]


def _work(run: Run, worker: Worker) -> str:
    route = Route.model_validate_json(run.journal.record().route or "")
    everyone = run.journal.read(workers.of_run)
    brief = Brief.model_construct(**worker.brief)
    if not worker.task:
        parent = worker.name.rpartition("/")[0]
        before = {name: everyone[f"{parent}/{name}"].output for name in brief.depends_on}
        worker.task = prompts.assignment(everyone[LEAD].task, brief, before)
        run.journal.log("worker_start", brief.objective, worker.name)
        hooks.emit(run, "on_worker_start", worker, brief.objective)
    extra = delegation.offered(route, run.repo.config.workers, worker)
    conversation = Conversation(run, worker, prompts.definitions([*worker.tools, *extra]))
    if feedback := worker.feedback:
        worker.feedback = ""
        conversation.tell(feedback)
    while True:
        turn = conversation.turn()
        if turn.calls:
            conversation.answer(_results(run, route, worker, turn))
        elif (lacking := brief.lacks(turn.text)) is None:
            return turn.text
        else:
            conversation.tell(f"{lacking} Give the whole report again.")
            raise Problem("INVALID_OUTPUT", "Its report did not have the form that its brief requires.", "Ask again.")


def _results(run: Run, route: Route, worker: Worker, turn: Turn) -> list[str]:
    found = iter(reads.read(run, worker.name, [call for call in turn.calls if call.name in worker.tools]))
    results = []
    for index, call in enumerate(turn.calls):
        if call.name in worker.tools:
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
        if workers.save_if_running(tx, run_id, worker):
            kind = "worker_finish" if state == "done" else "worker_fail"
            trace.add(tx, run_id, Entry(kind, worker.output, worker.name))
            delegation.advance(tx, run, worker.batch)

    run.journal.write(end)
    hooks.emit(run, "on_worker_finish" if state == "done" else "on_worker_fail", worker, state)
