"""Run one step of a job under its lease, and record how it ended."""

import json
import threading
import time
from collections.abc import Callable

import structlog

from core.errors import Paced, Problem, RateLimited, RetryLater, StoreUnavailable, Unavailable
from core.services import Services
from core.store import jobs, pacing, spend
from core.store.database import Tx
from core.store.jobs import Job, NextStep

log = structlog.get_logger()

OUTAGE_TRIES = 16  # with waits that double up to five minutes: about 35 minutes
LONGEST_WAIT = 300
FAULT_TRIES = 3
LAST_WORD_TRIES = 300  # the reply that gives up is tried for a day
# Seconds. Every call has a time-out, so this is a last resort.
LONGEST = dict.fromkeys(jobs.LANES, 900) | {"slow": 7200}
STUCK = Problem("STUCK", "The work stopped making progress.", "Ask again, and tell the operator if it recurs.")


Flow = Callable[[Services, Job], NextStep | None]
Ending = Callable[[Tx], object]  # the transaction that records how a job ended, or was put off


class Dispatcher:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.open = True  # False while the process drains
        self._held: dict[Job, float] = {}  # with the time of its claim
        self._between_steps: dict[int, Job] = {}  # by thread. A task gets only an id, and finds its lease here.

    def run(self, job_id: int, lane: str, flow: Flow) -> str | None:
        """Returns the name of a next step in the same lane. This thread must then run it, and keeps the lease.

        The broker may repeat an id or lose one. Only the claim in the database counts.
        """
        try:
            job = self._between_steps.pop(threading.get_ident(), None)
            if job is None:
                job = self.services.database.write(self._claim, job_id, lane)
            return self._work_on(job, flow) if job else None
        except StoreUnavailable as error:  # its lease runs out, and the sweeper brings it back
            log.warning("store_unavailable", job=job_id, error=str(error))
            return None

    def _claim(self, tx: Tx, job_id: int, lane: str) -> Job | None:
        if not self.open:
            jobs.unqueue(tx, job_id)
            return None
        return jobs.claim(tx, job_id, lane)

    def _work_on(self, job: Job, flow: Flow) -> str | None:
        self._held.setdefault(job, time.monotonic())
        structlog.contextvars.bind_contextvars(job=job.id, delivery=job.delivery or None)
        outcome = self._attempt(job, flow)
        if isinstance(outcome, NextStep):
            self._between_steps[threading.get_ident()] = job
            return outcome.name
        try:
            self.services.database.write(outcome)
        finally:
            self._held.pop(job, None)
            structlog.contextvars.clear_contextvars()
            self.services.wake_relay()
        return None

    @property
    def busy(self) -> bool:
        return bool(self._held)

    def release(self, tx: Tx) -> None:
        """Give up the leases, which fences this process's threads off from any further write."""
        tx.take_turns("queue")
        for job in self._held.copy():
            jobs.put_back(tx, job)

    def renew_leases(self) -> None:
        """Each in its own transaction, so that none waits for one job's row while it holds another's."""
        for job, since in self._held.copy().items():
            age = time.monotonic() - since
            if age > LONGEST[job.lane]:
                self.services.database.write(_failed(job, STUCK, tries=1))
                self._held.pop(job, None)
            elif age > jobs.LEASE / 10:
                self.services.database.write(jobs.renew, job)

    def _attempt(self, job: Job, flow: Flow) -> Ending | NextStep:
        try:
            if job.failures >= OUTAGE_TRIES and job.kind != "give_up":
                raise Unavailable("The process died each time that it worked on this")
            next_step = flow(self.services, job)
        except jobs.LeaseLost:
            log.warning("lease_lost")
            return lambda tx: None
        except RetryLater as later:
            return _put_off(job, later)
        except Problem as problem:
            return _failed(job, problem, tries=1)
        except Unavailable as outage:
            return _failed(job, Problem("UNAVAILABLE", f"{outage}.", "Ask again later."), OUTAGE_TRIES)
        except Exception as error:
            log.exception("job_crashed", kind=job.kind)
            cause = f"The app failed unexpectedly ({type(error).__name__})."
            return _failed(job, Problem("INTERNAL", cause, "The operator's log has the details."), FAULT_TRIES)
        if next_step is None:
            return lambda tx: jobs.finish(tx, job)
        if next_step.lane in (None, job.lane):
            return next_step
        return lambda tx: jobs.hand_over(tx, job, next_step)


def _put_off(job: Job, later: RetryLater) -> Ending:
    log.info("put_off", seconds=round(later.seconds, 2), why=str(later))

    def put_off(tx: Tx) -> None:
        jobs.put_back(tx, job, later.seconds)
        if isinstance(later, Paced):
            spend.extend_deadline(tx, job.run_id or job.id, later.seconds)
        if isinstance(later, RateLimited) and later.whole_installation:
            pacing.pause(tx, job.installation, later)

    return put_off


def _failed(job: Job, problem: Problem, tries: int) -> Ending:
    last_word = job.kind == "give_up"
    if last_word and problem.code == "UNAVAILABLE":
        tries = LAST_WORD_TRIES
    again = job.failures + 1 < tries
    log.warning("job_failed", kind=job.kind, code=problem.code, cause=problem.cause, again=again)

    def record(tx: Tx) -> None:
        if again:
            wait = min(LONGEST_WAIT, 0.5 * 2**job.failures)
            jobs.put_back(tx, job, wait, error=str(problem))
        elif jobs.finish(tx, job, str(problem)) and not last_word:
            payload = json.dumps({"job": job.id, "problem": problem.args})
            key = jobs.give_up_key(job)
            jobs.add(tx, jobs.NewJob(key, "give_up", payload, "quick", job.installation, delivery=job.delivery))

    return record
