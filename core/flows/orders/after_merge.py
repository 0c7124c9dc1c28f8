"""An order that proposes a command once a pull request is merged. The proposal is a run of its own."""

import time
from dataclasses import replace

from pydantic.dataclasses import dataclass

from core.domain.request import Request
from core.domain.stored import Stored
from core.flows import commands
from core.flows.automations.queueing import queue_of
from core.flows.meaning import Meaning
from core.run import Run
from core.services import Services
from core.store import jobs, orders, runs
from core.store.database import Tx
from core.store.jobs import Job, NextStep
from core.store.orders import Order


@dataclass
class _Fired(Stored):
    """The payload of the job that proposes."""

    request: Request
    order: str


def fire(tx: Tx, _: int, order: Order, request: Request) -> None:
    """The command is asked for as of now, so that what was said and pushed meanwhile does not speak against it."""
    if not orders.end(tx, order, "done"):
        return
    thread = request.thread
    if thread and thread.number == order.number:
        thread = replace(thread, state="closed")
    payload = _Fired(request=replace(request, thread=thread, at=time.time()), order=order.id).json()
    # In one queue with the thread's other orders and its rules, so that each sees what the others have proposed.
    queue = queue_of(order.installation, order.repository_id, order.number)
    jobs.add(tx, jobs.NewJob(f"after_merge:{order.id}", "after_merge", payload, "slow", order.installation, queue))


def propose(services: Services, job: Job) -> NextStep | None:
    if services.database.read(runs.get, job.id):
        return commands.CARRY_OUT
    order = services.database.read(orders.get, _Fired.read(job.payload).order)
    if order is None:  # the App has left the repository
        return None
    return commands.propose_commands(run_of(services, job, job), Meaning([order.call]))


def run_of(services: Services, job: Job, proposing: Job) -> Run:
    """The run of the job `proposing`. `job` is the one at work: that same job, or one that reports its failure."""
    return Run.of(services, job, proposing.id, _Fired.read(proposing.payload).request, proposing.created_at)
