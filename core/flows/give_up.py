"""A job that keeps failing is given up with a reply, and can be retried from the command line."""

import json
from contextlib import suppress

from core.actions.posts import post
from core.actions.receipt.render import render
from core.actions.reply_targets import replies_of
from core.errors import Problem
from core.flows.admit import admit_to_give_up
from core.flows.orders import after_merge
from core.github.payloads import Event
from core.run import Run
from core.services import Services
from core.store import approvals, jobs, run_state, runs
from core.store.database import Database, Tx
from core.store.jobs import Job
from core.store.story import load


def give_up(services: Services, job: Job) -> None:
    payload = json.loads(job.payload)
    failed = services.database.read(jobs.get, payload["job"])
    problem = Problem(*payload["problem"])
    if failed is None:
        return
    if failed.kind == "specialist":  # its parent reports it
        from core.workers import specialist  # brings in pydantic-ai

        specialist.give_up(services, job, failed, problem)
        return

    ended = [Run.load(services, job, run_id) for run_id in services.database.read(_runs_of, failed)]
    for each in filter(None, ended):
        each.journal.write(run_state.give_up)
    run = ended[0] or _run_to_answer_in(services, job, failed)
    if run is None:
        return
    story = run.journal.read(load) if ended[0] else None
    run.journal.log("gave_up", f"Job {failed.id}. {problem}")
    if run.request.thread and not (run.request.is_automation or run.in_terminal):
        text = render("gave_up", story=story, problem=problem.markdown, job=failed.id)
        post(run, f"gave_up:{failed.id}:{failed.lease}", replies_of(run), lambda: text, keep_current=False)


def retry(database: Database, job_id: int) -> bool:
    """False unless that job has failed. What its run already wrote is not written again."""

    def revive(tx: Tx) -> bool:
        job = jobs.get(tx, job_id)
        if job is None or not jobs.retry(tx, job_id):
            return False
        if job.kind != "specialist":
            for run_id in _runs_of(tx, job):
                run_state.retry(tx, run_id)
        return True

    return database.write(revive)


def _runs_of(tx: Tx, job: Job) -> list[int]:
    """The runs that a job leaves unfinished. First is the one that its reply is about, such as one that it approved."""
    if job.run_id:
        return [job.run_id]
    own = runs.get(tx, job.id)
    has_done_deciding = own is not None and own.commands is not None
    decided = None if has_done_deciding else approvals.run_decided_in(tx, job.id)
    return [decided, job.id] if decided else [job.id]


def _run_to_answer_in(services: Services, job: Job, failed: Job) -> Run | None:
    """For a job that failed before it had opened or decided a run."""
    if failed.kind == "click":  # the approval still waits
        check = Event.read(failed.payload).check_run
        approval = services.database.read(approvals.get, check.external_id) if check else None
        return Run.load(services, job, approval.run_id) if approval else None
    if failed.kind == "after_merge":
        return after_merge.run_of(services, job, failed)
    if failed.kind == "mention":
        with suppress(Problem):  # the App was shut out of the repository, so no reply can be made
            return admit_to_give_up(services, job, failed)
    return None
