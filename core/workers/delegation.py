"""Starting specialists and collecting their findings. Each is a job of its own, while their parent's is parked.

The specialists that one tool call starts are a team, and share that call's name as their `batch`.
"""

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
_VERIFIER = "(verifier"  # opens a verifier's name. No brief's name can hold a bracket.


class Parked(Exception):
    """This job is woken when its specialists have ended."""


def offered(route: Route, limits: Workers, worker: Worker) -> list[str]:
    """Which of TOOLS a worker gets."""
    names = []
    if worker.name == LEAD and _team_sizes(route, limits):
        names += ["route_subagents", "run_subagents"]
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
            team = _new_team(run, route, parent, batch, call, list(everyone.values()))
        except Problem as problem:
            run.journal.log("briefs_rejected", problem.cause, parent.name)
            return str(problem)
        raise _park(run, team, batch)
    if any(worker.state in UNFINISHED for worker in team):
        raise _park(run, [], batch)
    still_to_run = _verify(run, route, parent, team)
    if still_to_run:
        raise _park(run, still_to_run, batch)
    return _findings(run, route, team)


def advance(tx: Tx, run: Run, batch: str) -> None:
    """Start whoever can start, and wake the parent when nobody is left. The run's row must be locked."""
    limits = run.repo.config.workers
    team = {short_name(worker): worker for worker in workers.of_run(tx, run.id).values() if worker.batch == batch}
    aborting = limits.on_failure == "abort" and any(worker.state == "failed" for worker in team.values())
    changed = True
    while changed:  # skipping one worker can decide the fate of another
        changed = False
        for worker in team.values():
            if worker.state not in UNFINISHED:
                continue
            dependency_states = {team[name].state for name in worker.brief["depends_on"]}
            lost_a_dependency = "failed" in dependency_states or "skipped" in dependency_states
            is_ready = worker.state == "blocked" and dependency_states.isdisjoint(UNFINISHED)
            running = [other for other in team.values() if other.state == "running"]
            if aborting or (lost_a_dependency and limits.on_failure == "skip_dependents"):
                worker.state = "skipped"
                worker.output = "It was stopped, since another specialist failed."
            elif is_ready and len(running) < limits.max_concurrency:
                _start(tx, run, worker)
            else:
                continue
            workers.save(tx, run.id, worker)
            changed = True
    if not any(worker.state in UNFINISHED for worker in team.values()):
        any_member = next(iter(team.values()))
        jobs.wake(tx, any_member.parent_job)


def _start(tx: Tx, run: Run, worker: Worker) -> None:
    worker.state = "running"
    worker.starts += 1
    key = f"specialist:{run.id}:{worker.name}:{worker.starts}"
    jobs.add(tx, run.follow_up(key, "specialist", json.dumps({"worker": worker.name})))


def short_name(worker: Worker) -> str:
    """The name in its brief: `api` for `lead/api`."""
    return worker.name.rpartition("/")[2]


def parent_name(worker: Worker) -> str:
    return worker.name.rpartition("/")[0]


def _team_sizes(route: Route, limits: Workers) -> tuple[int, int] | None:
    """The fewest and the most specialists that the route allows. None if it allows none."""
    sizes = {
        "spawn_one_specialist": (1, 1),
        "spawn_multiple_specialists": (min(2, limits.max_workers), limits.max_workers),
    }
    return sizes.get(route.note.action)


def _new_team(run: Run, route: Route, parent: Worker, batch: str, call: Call, everyone: list[Worker]) -> list[Worker]:
    limits = run.repo.config.workers
    children = [short_name(worker) for worker in everyone if parent_name(worker) == parent.name]
    sizes = (1, limits.max_workers) if call.name == "delegate_subagents" else _team_sizes(route, limits)
    if sizes is None or call.name not in offered(route, limits, parent):
        cause = f"This request was routed to `{route.note.action}`, which does not allow `{call.name}` here."
        raise Problem("NOT_ROUTED", cause, "Do the work yourself.")
    if children and call.name == "run_subagents":
        raise Problem("NOT_ROUTED", "This run's specialists have already run.", "Do the rest yourself.")
    given = call.args.get("workers") if isinstance(call.args, dict) else None
    fewest, most = sizes
    checked = briefs.check(given, fewest, most, route.tools, run.repo.config.profiles, children)
    return [_new_specialist(run, parent, batch, brief, profile) for brief, profile in checked]


def _new_specialist(run: Run, parent: Worker, batch: str, brief: Brief, profile: Profile) -> Worker:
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


def _specialists_and_verifiers(team: Sequence[Worker]) -> tuple[list[Worker], list[Worker]]:
    specialists = [worker for worker in team if not _is_verifier(worker)]
    return specialists, sorted(filter(_is_verifier, team), key=short_name)


def _is_verifier(worker: Worker) -> bool:
    return short_name(worker).startswith(_VERIFIER)


def _verify(run: Run, route: Route, parent: Worker, team: list[Worker]) -> list[Worker]:
    """Who must still run: a verifier, or the specialists that it faulted and then another verifier."""
    limits = run.repo.config.workers
    specialists, verifiers = _specialists_and_verifiers(team)
    done = [worker for worker in specialists if worker.state == "done"]
    if not (limits.verifier and done):
        return []
    again: list[Worker] = []
    if verifiers:
        verdict = _verdict(verifiers[-1])
        if verdict.get("passed") is not False or len(verifiers) > limits.repair_rounds:
            return []
        again = _send_back(done, verdict.get("problems"))
    criteria = [line for worker in done for line in worker.brief["verification_criteria"]]
    brief = Brief.model_construct(
        **prompts.verification(criteria),
        name=f"{_VERIFIER} {len(verifiers) + 1})",
        profile=limits.verifier,
        depends_on=[short_name(worker) for worker in done],
    )
    try:
        profile = briefs.equip(brief, route.tools, run.repo.config.profiles)
    except Problem as problem:
        run.journal.tell("note", f"The verifier could not run. {problem.cause}")
        return []
    return [*again, _new_specialist(run, parent, team[0].batch, brief, profile)]


def _send_back(done: list[Worker], problems: object) -> list[Worker]:
    """Give the verifier's feedback to the specialists that it names, or to all if it names none."""
    by_name = problems if isinstance(problems, dict) else {}
    faulted = [worker for worker in done if short_name(worker) in by_name] or done
    for worker in faulted:
        worker.state = "blocked"
        worker.feedback = prompts.repair(by_name.get(short_name(worker), problems))
    return faulted


def _verdict(verifier: Worker) -> dict[str, Any]:
    return briefs.json_in(verifier.output) if verifier.state == "done" else {}


def _findings(run: Run, route: Route, team: list[Worker]) -> str:
    limits = run.repo.config.workers
    specialists, verifiers = _specialists_and_verifiers(team)
    verdict = _verdict(verifiers[-1]) if verifiers else {}
    may_name = may_speak(run, route)  # a model chose their names
    status = "completed"
    notes = []
    for position, worker in enumerate(specialists, start=1):
        if worker.state != "done":
            status = "partial"
            name = code(short_name(worker)) if may_name else str(position)
            notes.append(f"Specialist {name} did not finish. {worker.output}")
    if (limits.verifier or limits.require_verification) and verdict.get("passed") is not True:
        status = "needs_review"
        why = "did not pass verification" if verifiers else "were not verified, as no verifier ran"
        notes.append(f"The specialists' findings {why}, so a person should check them (`needs_review`).")
    run.journal.write(messages.add, *(Message("note", note) for note in notes))
    reports = [{"name": short_name(worker), "state": worker.state, "output": worker.output} for worker in specialists]
    findings: dict[str, Any] = {"status": status, "workers": reports}
    if verdict:
        findings["verifier"] = verdict
    return json.dumps(findings)
