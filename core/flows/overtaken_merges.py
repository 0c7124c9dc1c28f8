"""An approval stops waiting to merge a pull request once that has been merged some other way."""

import json

from core.actions.approve import conclude
from core.actions.waiting_already import cancel_approval
from core.github.payloads import Event
from core.run import Run
from core.services import Services
from core.store import actions, approvals, jobs
from core.store.database import Tx
from core.store.jobs import Job, NewJob
from core.store.orders import Order
from core.tools.foresight import MERGES


def overtaken_merge_jobs(services: Services, event: Event) -> list[NewJob]:
    pull = event.pull_request
    if pull is None or not pull.is_merged:
        return []
    if event.sender and event.sender.login == services.login:  # its own approval or order ends the others
        return []
    return services.database.read(_jobs_for, event.where().id, pull.number)


def queue_after_order(tx: Tx, order: Order) -> None:
    """For a standing order that has merged its pull request."""
    for job in _jobs_for(tx, order.repository_id, order.number):
        jobs.add(tx, job)


def _jobs_for(tx: Tx, repository_id: int, number: int) -> list[NewJob]:
    """One for each approval that waits on a pull request that was just merged."""
    return [
        NewJob(f"merge:{approval.id}", "merge", json.dumps({"approval": approval.id}), run_id=approval.run_id)
        for approval in approvals.on_number(tx, repository_id, number)
        if approval.state == "pending"
    ]


def end_approval(services: Services, job: Job) -> None:
    """One that would do more than merge, such as delete the branch, goes on waiting."""
    approval = services.database.read(approvals.get, json.loads(job.payload)["approval"])
    run = Run.load(services, job, approval.run_id) if approval else None
    if approval is None or run is None:
        return
    number = run.request.number
    plans = [action.plan for action in run.journal.read(actions.of_run) if action.approval_id == approval.id]
    if all(plan.tool in MERGES and plan.target == number for plan in plans):
        reason = f"No longer needed, since #{number} has been merged."
        run.journal.write(lambda tx, _: cancel_approval(tx, approval, job.id, None, reason))
        ended = services.database.read(approvals.get, approval.id)
        if ended and ended.decided_in == job.id:
            conclude(run, ended)
