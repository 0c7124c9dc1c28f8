"""Starting specialists and collecting their findings. Each is a job of its own, while their parent's is parked."""

import json
from collections.abc import Sequence
from typing import Any

from core.domain.call import Call
from core.domain.config import Profile, Workers
from core.errors import Problem
from core.run import Run
from core.store import jobs, messages, runs, workers
from core.store.database import Tx
from core.store.messages import Message
from core.store.workers import LEAD, Worker
from core.text.outbound import code
from core.workers import briefs, prompts
from core.workers.briefs import Brief
from core.workers.model_text import may_speak
from core.workers.routing.presets import Route

TOOLS = ("route_subagents", "run_subagents", "delegate_subagents")
UNFINISHED = ("blocked", "running")
_VERIFIER = "(verifier {})"  # no brief can take this name


class Parked(Exception):
    """This job is woken when its specialists have ended."""


def offered(route: Route, limits: Workers, worker: Worker) -> list[str]:
    names = ["route_subagents", "run_subagents"] if worker.name == LEAD and _allowed(route, limits) else []
    if limits.delegate and worker.depth < limits.max_depth:
        names.append("delegate_subagents")
    return names


def answer(run: Run, route: Route, parent: Worker, batch: str, call: Call) -> str:
    """The result of one of TOOLS. Raises Parked until there is one."""
    if call.name == "route_subagents":
        return route.note.model_dump_json(by_alias=True)
    everyone = run.journal.read(workers.of_run)
    team = [worker for worker in everyone.values() if worker.batch == batch]
    if not team:
        try:
            team = _recruit(run, route, parent, batch, call, list(everyone.values()))
        except Problem as problem:
            run.journal.log("briefs_rejected", problem.cause, parent.name)
            return str(problem)
        raise _park(run, team, batch)
    if any(worker.state in UNFINISHED for worker in team):
        raise _park(run, [], batch)
    if more := _verify(run, route, parent, team):
        raise _park(run, more, batch)
    return _findings(run, route, team)


def advance(tx: Tx, run: Run, batch: str) -> None:
    """Start whoever can start, and wake the parent when nobody is left. The run's row must be locked."""
    limits = run.repo.config.workers
    team = {short_name(w): w for w in workers.of_run(tx, run.id).values() if w.batch == batch}
    aborting = limits.on_failure == "abort" and any(worker.state == "failed" for worker in team.values())
    changed = True
    while changed:
        changed = False
        for worker in [each for each in team.values() if each.state in UNFINISHED]:
            needs = [team[name].state for name in worker.brief["depends_on"]]
            running = sum(each.state == "running" for each in team.values())
            if aborting or (limits.on_failure == "skip_dependents" and {"failed", "skipped"} & {*needs}):
                worker.state = "skipped"
                worker.output = "It was stopped, since another specialist failed."
            elif worker.state == "blocked" and not {*UNFINISHED} & {*needs} and running < limits.max_concurrency:
                worker.state = "running"
                worker.starts += 1
                key = f"specialist:{run.id}:{worker.name}:{worker.starts}"
                jobs.add(tx, run.follow_up(key, "specialist", json.dumps({"worker": worker.name})))
            else:
                continue
            workers.save(tx, run.id, worker)
            changed = True
    if not any(worker.state in UNFINISHED for worker in team.values()):
        jobs.wake(tx, next(iter(team.values())).parent_job)


def short_name(worker: Worker) -> str:
    return worker.name.rpartition("/")[2]


def _allowed(route: Route, limits: Workers) -> tuple[int, int] | None:
    sizes = {
        "spawn_one_specialist": (1, 1),
        "spawn_multiple_specialists": (min(2, limits.max_workers), limits.max_workers),
    }
    return sizes.get(route.note.action)


def _recruit(run: Run, route: Route, parent: Worker, batch: str, call: Call, everyone: list[Worker]) -> list[Worker]:
    limits = run.repo.config.workers
    children = [short_name(worker) for worker in everyone if worker.name.rpartition("/")[0] == parent.name]
    sizes = (1, limits.max_workers) if call.name == "delegate_subagents" else _allowed(route, limits)
    if sizes is None or call.name not in offered(route, limits, parent):
        cause = f"This request was routed to `{route.note.action}`, which does not allow `{call.name}` here."
        raise Problem("NOT_ROUTED", cause, "Do the work yourself.")
    if children and call.name == "run_subagents":
        raise Problem("NOT_ROUTED", "This run's specialists have already run.", "Do the rest yourself.")
    given = call.args.get("workers") if isinstance(call.args, dict) else None
    checked = briefs.check(given, *sizes, route.tools, run.repo.config.profiles, children)
    return [_member(run, parent, batch, brief, profile) for brief, profile in checked]


def _member(run: Run, parent: Worker, batch: str, brief: Brief, profile: Profile) -> Worker:
    return Worker(
        name=f"{parent.name}/{brief.name}",
        state="blocked",
        prompt=prompts.specialist(profile, run.repo.config),
        tools=profile.tool_names,
        model=profile.model,
        brief=brief.model_dump(exclude={"tool_names"}),
        batch=batch,
        parent_job=run.job.id,
    )


def _park(run: Run, changed: Sequence[Worker], batch: str) -> Parked:
    """In one transaction, so that no specialist can end before its parent is parked."""

    def park(tx: Tx, run_id: int) -> None:
        runs.require_live(tx, run_id)
        for worker in changed:
            workers.save(tx, run_id, worker)
        jobs.park(tx, run.job)
        advance(tx, run, batch)

    run.journal.write(park)
    return Parked()


def _split(team: Sequence[Worker]) -> tuple[list[Worker], list[Worker]]:
    verifiers = [worker for worker in team if short_name(worker).startswith("(")]
    return [worker for worker in team if worker not in verifiers], sorted(verifiers, key=short_name)


def _verify(run: Run, route: Route, parent: Worker, team: list[Worker]) -> list[Worker]:
    """Who must still run: a verifier, or the specialists that it faulted and then another verifier."""
    limits = run.repo.config.workers
    specialists, verifiers = _split(team)
    done = [worker for worker in specialists if worker.state == "done"]
    if not (limits.verifier and done):
        return []
    again: list[Worker] = []
    if verifiers:
        verdict = _verdict(verifiers[-1])
        if verdict.get("passed") is not False or len(verifiers) > limits.repair_rounds:
            return []
        problems = verdict.get("problems")
        named = problems if isinstance(problems, dict) else {}
        again = [worker for worker in done if short_name(worker) in named] or done
        for worker in again:
            worker.state = "blocked"
            worker.feedback = prompts.repair(named.get(short_name(worker), problems))
    brief = Brief.model_construct(
        **prompts.verification([line for worker in done for line in worker.brief["verification_criteria"]]),
        name=_VERIFIER.format(len(verifiers) + 1),
        profile=limits.verifier,
        depends_on=[short_name(worker) for worker in done],
    )
    try:
        return [
            *again,
            _member(run, parent, team[0].batch, brief, briefs.equip(brief, route.tools, run.repo.config.profiles)),
        ]
    except Problem as problem:
        run.journal.tell("note", f"The verifier could not run. {problem.cause}")
        return []


def _verdict(verifier: Worker) -> dict[str, Any]:
    return briefs.json_in(verifier.output) if verifier.state == "done" else {}


def _findings(run: Run, route: Route, team: list[Worker]) -> str:
    limits = run.repo.config.workers
    specialists, verifiers = _split(team)
    verdict = _verdict(verifiers[-1]) if verifiers else {}
    unfinished = [worker for worker in specialists if worker.state != "done"]
    named = may_speak(run, route)  # a model chose their names
    notes = [
        f"Specialist {code(short_name(w)) if named else specialists.index(w) + 1} did not finish. {w.output}"
        for w in unfinished
    ]
    status = "partial" if unfinished else "completed"
    if (limits.verifier or limits.require_verification) and verdict.get("passed") is not True:
        status = "needs_review"
        why = "did not pass verification" if verifiers else "were not verified, as no verifier ran"
        notes.append(f"The specialists' findings {why}, so a person should check them (`needs_review`).")
    run.journal.write(messages.add, *(Message("note", note) for note in notes))
    reports = [{"name": short_name(w), "state": w.state, "output": w.output} for w in specialists]
    return json.dumps({"status": status, "workers": reports} | ({"verifier": verdict} if verdict else {}))
