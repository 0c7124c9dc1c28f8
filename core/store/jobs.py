"""The inbox: every piece of work, with its order, lease and retry time.

pending -> queued (its id was published) -> running -> done, failed, pending again, or parked until its specialists
end. `due_at` is when a pending job may start, and when a queued or running one is taken to be lost. `scheduled_at` is
when a pending job's wait was set. `kind` says what the job is about, and `step` names the task that takes it
up, once it has changed lanes.
"""

import time
from dataclasses import dataclass
from typing import Any, Literal, get_args

from core.store.database import Tx

# Each lane has its own pool of workers. Urgent jobs skip their thread's queue. Slow ones wait for models. The guest
# lane takes mentions by people who seem to have no role in the repository.
Lane = Literal["urgent", "quick", "slow", "guest"]
LANES: tuple[Lane, ...] = get_args(Lane)
LEASE = 15.0  # seconds


class LeaseLost(Exception):
    """The job belongs to another worker now."""


@dataclass(frozen=True)
class NewJob:
    key: str  # a second job with the same key is dropped
    kind: str
    payload: str = "{}"
    lane: Lane = "quick"
    installation: int = 0
    thread: str | None = None  # jobs of one thread run in order
    run_id: int | None = None
    delivery: str = ""
    delay: float = 0


@dataclass(frozen=True)
class NextStep:
    """What a step returns to hand its job over. The job keeps its place in its thread."""

    name: str  # of a task
    lane: Lane | None = None  # None: the same worker goes straight on


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    payload: str
    lane: Lane
    installation: int
    run_id: int | None
    delivery: str
    lease: int  # grows with each claim, which fences off earlier holders
    failures: int
    created_at: float


_JOB = "id, kind, payload, lane, installation, run_id, delivery, lease, failures, created_at"
_HELD = "id = :id AND lease = :lease AND state = 'running'"
# The scheduler finds a job behind a long backlog only if it is among those that came due last.
_DUE_NOW = "state = 'pending', scheduled_at = :now, due_at = :now"
_RENEW = f"UPDATE jobs SET due_at = :until WHERE {_HELD}"


def thread_key(repository_id: int, number: int | None) -> str | None:
    return f"{repository_id}#{number}" if number else None


def add(tx: Tx, job: NewJob) -> bool:
    """False if the key was seen before."""
    added = tx.run(
        """INSERT INTO jobs (
            key, kind, payload, lane, installation, thread, run_id, delivery,
            state, created_at, scheduled_at, due_at
        ) VALUES (
            :key, :kind, :payload, :lane, :installation, :thread, :run_id, :delivery,
            'pending', :now, :now, :now + :delay
        ) ON CONFLICT (key) DO NOTHING""",
        **vars(job),
        now=time.time(),
    )
    return added == 1


def get(tx: Tx, job_id: int) -> Job | None:
    row = tx.one(f"SELECT {_JOB} FROM jobs WHERE id = :id", id=job_id)
    return Job(*row) if row else None


def claim(tx: Tx, job_id: int, lane: str) -> Job | None:
    """None if the message was a repeat, or is from before the job changed lanes."""
    row = tx.one(
        f"""UPDATE jobs SET state = 'running', lease = lease + 1, due_at = :until
        WHERE id = :id AND state = 'queued' AND lane = :lane RETURNING {_JOB}""",
        id=job_id,
        lane=lane,
        until=_lease_end(),
    )
    return Job(*row) if row else None


def _lease_end() -> float:
    return time.time() + LEASE


def unqueue(tx: Tx, job_id: int) -> None:
    tx.run(f"UPDATE jobs SET {_DUE_NOW} WHERE id = :id AND state = 'queued'", id=job_id, now=time.time())


def renew(tx: Tx, job: Job) -> bool:
    return bool(tx.run(_RENEW, id=job.id, lease=job.lease, until=_lease_end()))


def hold(tx: Tx, job: Job) -> None:
    """Renew the lease. If it is lost, the whole transaction fails."""
    if not renew(tx, job):
        raise LeaseLost


def finish(tx: Tx, job: Job, error: str | None = None) -> bool:
    return bool(
        tx.run(
            f"UPDATE jobs SET state = :state, thread = NULL, error = :error WHERE {_HELD}",
            id=job.id,
            lease=job.lease,
            state="failed" if error else "done",
            error=error,
        )
    )


def put_back(tx: Tx, job: Job, seconds: float = 0, *, error: str | None = None) -> None:
    """The job keeps its place in its thread. With an error, this counts as a failure."""
    tx.run(
        f"""UPDATE jobs SET state = 'pending', scheduled_at = :now, due_at = :now + :seconds,
        failures = :failures, error = :error WHERE {_HELD}""",
        id=job.id,
        lease=job.lease,
        now=time.time(),
        seconds=float(seconds),
        failures=job.failures + 1 if error else job.failures,
        error=error,
    )


def hand_over(tx: Tx, job: Job, step: NextStep) -> None:
    """Put the job back, for a step in another lane."""
    tx.run(
        f"UPDATE jobs SET {_DUE_NOW}, step = :step, lane = :lane WHERE {_HELD}",
        id=job.id,
        lease=job.lease,
        now=time.time(),
        step=step.name,
        lane=step.lane,
    )


def park(tx: Tx, job: Job) -> None:
    tx.run(f"UPDATE jobs SET state = 'parked' WHERE {_HELD}", id=job.id, lease=job.lease)


def wake(tx: Tx, job_id: int) -> None:
    tx.run(f"UPDATE jobs SET {_DUE_NOW} WHERE id = :id AND state = 'parked'", id=job_id, now=time.time())


def retry(tx: Tx, job_id: int) -> bool:
    """Give a failed job a fresh start. If the reply that gives it up is still to be made, it is dropped."""
    sql = f"UPDATE jobs SET {_DUE_NOW}, failures = 0 WHERE id = :id AND state = 'failed'"
    job = get(tx, job_id) if tx.run(sql, id=job_id, now=time.time()) else None
    if job:
        tx.run("UPDATE jobs SET state = 'done' WHERE key = :key", key=give_up_key(job))
    return job is not None


def give_up_key(job: Job) -> str:
    return f"give_up:{job.id}:{job.lease}"


def failed(tx: Tx) -> list[Any]:
    return tx.all("SELECT id, kind, run_id, error, created_at FROM jobs WHERE state = 'failed' ORDER BY id DESC")


def unopened(tx: Tx, thread: str | None, before: int) -> list[Job]:
    """Requests in a thread that have no run yet."""
    rows = tx.all(
        f"""SELECT {_JOB} FROM jobs WHERE thread = :thread AND id < :before AND kind = 'mention'
        AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = jobs.id)""",
        thread=thread,
        before=before,
    )
    return [Job(*row) for row in rows]


def earlier_is_running(tx: Tx, job: Job) -> bool:
    """Whether an older job of the same kind is running, or about to."""
    sql = "SELECT 1 FROM jobs WHERE state IN ('queued', 'running') AND kind = :kind AND id < :id LIMIT 1"
    return tx.one(sql, kind=job.kind, id=job.id) is not None


def drop(tx: Tx, job_id: int) -> None:
    tx.run("UPDATE jobs SET state = 'done', thread = NULL, error = 'cancelled' WHERE id = :id", id=job_id)


def sweep(tx: Tx, everything: bool = False) -> int:
    """Take back what the broker lost, or what a dead worker held.

    A job that was cut short several times waits longer each time. If it is the cause, the others get to run. If it is
    not, a process that keeps restarting does not use up its tries.
    """
    tx.take_turns("queue")
    now = time.time()
    before = float("inf") if everything else now
    unclaimed = tx.run(
        f"UPDATE jobs SET {_DUE_NOW} WHERE state = 'queued' AND due_at < :before", now=now, before=before
    )
    cut_short = tx.run(
        """UPDATE jobs SET state = 'pending', failures = failures + 1, scheduled_at = :now,
        due_at = CASE WHEN failures BETWEEN 3 AND 16 THEN :now + failures * failures ELSE :now END
        WHERE state = 'running' AND due_at < :before""",
        now=now,
        before=before,
    )
    return unclaimed + cut_short


def prune(tx: Tx, before: float, most: int) -> int:
    """Delete up to `most` old jobs that have ended. Ids grow with time, so only the lowest need a look."""
    return tx.run(
        """DELETE FROM jobs WHERE id IN (
            SELECT id FROM (
                SELECT id, created_at FROM jobs WHERE state NOT IN ('pending', 'queued', 'running', 'parked')
                ORDER BY id LIMIT :most
            ) oldest WHERE created_at < :before
        )""",
        before=before,
        most=most,
    )
