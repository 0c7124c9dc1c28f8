"""The steps of a request for the model: acknowledge it, then run the lead."""

from contextlib import suppress

from core.actions.posts import react
from core.actions.receipt.publish import publish
from core.flows.automations.failures import log_failure
from core.run import Run
from core.services import Services
from core.store import runs
from core.store.jobs import Job, NextStep


def open_run(run: Run) -> NextStep:
    run.journal.write(runs.save, "model", run.request, run.job.created_at)
    return NextStep("acknowledge")


def acknowledge(services: Services, job: Job) -> NextStep:
    """React with eyes at once, since the job may then wait for a thread of the slow lane."""
    run = Run.opened_by(services, job)
    if not run.repo.config.dry_run:
        react(run, "eyes")
    return NextStep("run_lead", "slow")


def run_lead(services: Services, job: Job) -> None:
    """Take the lead as far as it can go, and answer. After an approval, a new job goes on from there."""
    from core.workers import lead, replacing  # brings in pydantic-ai

    run = Run.load(services, job, job.run_id or job.id)
    if run is None:  # the operator has had it forgotten
        return
    with suppress(runs.Cancelled):
        if not lead.work(run):
            return  # parked until its specialists end
    replacing.show_replaced(run)
    publish(run)
    if run.request.is_automation:
        log_failure(run)
