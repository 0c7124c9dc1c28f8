"""A job that keeps failing is given up with a reply, and can be retried from the command line."""

import json
from contextlib import suppress
from dataclasses import replace

from core.actions.posts import post
from core.actions.receipt.render import render
from core.actions.receipt.story import load
from core.actions.reply_targets import replies_of
from core.errors import Problem
from core.flows.admit import admit
from core.github.payloads import Event
from core.run import Run
from core.services import Services
from core.store import approvals, jobs, runs
from core.store.database import Database, Tx
from core.store.jobs import Job


def on_give_up(services: Services, job: Job) -> None:
    payload = json.loads(job.payload)
    failed, problem = services.database.read(jobs.get, payload["job"]), Problem(*payload["problem"])
    if failed is None:
        return None
    if failed.kind == "specialist":  # its parent reports it
        from core.workers import specialist

        return specialist.give_up(services, job, failed, problem)

    run, story = Run.load(services, job, services.database.read(_run_of, failed)), None
    if run:
        run.write(runs.set_state, "failed")
        story = run.read(load)
    elif failed.kind == "click":  # it decided nothing, so the approval still waits
        check = Event.read(failed.payload).check_run
        approval = services.database.read(approvals.get, check.external_id) if check else None
        run = Run.load(services, job, approval.run_id) if approval else None
    elif failed.kind == "mention":
        with suppress(Problem):  # the App was shut out of the repository, so no reply can be made
            if admitted := admit(services, failed):
                run = replace(admitted[0], job=job)
    if run is None:
        return None
    run.log("gave_up", f"Job {failed.id}. {problem}")
    if run.request.thread and not (run.request.grant or run.in_terminal):
        text = render("gave_up", story=story, problem=problem.markdown, job=failed.id)
        post(run, f"gave_up:{failed.id}:{failed.lease}", replies_of(run), lambda: text, keep_current=False)
    return None


def retry(database: Database, job_id: int) -> bool:
    """False unless that job has failed. What its run already wrote is not written again."""

    def revive(tx: Tx) -> bool:
        job = jobs.get(tx, job_id)
        if job is None or not jobs.retry(tx, job_id):
            return False
        if job.kind != "specialist":
            runs.set_state(tx, _run_of(tx, job), "running")
        return True

    return database.write(revive)


def _run_of(tx: Tx, job: Job) -> int:
    """A click or an approving comment belongs to the run that it decided, until it has opened one of its own."""
    if job.run_id or runs.get(tx, job.id):
        return job.run_id or job.id
    return approvals.run_decided_in(tx, job.id) or job.id
