"""Approvals: one for each batch of waiting actions, decided once."""

import secrets
import time
from dataclasses import dataclass
from typing import Literal

from core.domain.request import Request
from core.store import runs
from core.store.database import Tx

State = Literal["pending", "approved", "rejected", "void", "expired", "cancelled"]
LIFETIME = 72 * 3600


@dataclass(frozen=True)
class Approval:
    id: str
    run_id: int
    state: State
    decided_by: str | None
    reason: str | None
    decided_in: int | None  # the job that decided it, and that alone may execute it
    created_at: float
    decided_at: float | None
    check_commit: str | None = None  # the commit that carries its check run

    @property
    def expires_at(self) -> float:
        return self.created_at + LIFETIME


def add(tx: Tx, run_id: int) -> str:
    while True:
        short_id = secrets.token_hex(4)
        if tx.run(
            """INSERT INTO approvals (id, run_id, state, created_at) VALUES (:id, :run, 'pending', :now)
            ON CONFLICT (id) DO NOTHING""",
            id=short_id,
            run=run_id,
            now=time.time(),
        ):
            return short_id


def get(tx: Tx, short_id: str) -> Approval | None:
    row = tx.one("SELECT * FROM approvals WHERE id = :id", id=short_id)
    return Approval(**row._asdict()) if row else None


def of_run(tx: Tx, run_id: int) -> list[Approval]:
    rows = tx.all("SELECT * FROM approvals WHERE run_id = :id ORDER BY created_at", id=run_id)
    return [Approval(**row._asdict()) for row in rows]


def in_thread(tx: Tx, request: Request) -> list[Approval]:
    return on_number(tx, request.repository.id, request.number)


def on_number(tx: Tx, repository_id: int, number: int | None) -> list[Approval]:
    rows = tx.all(
        """SELECT approvals.* FROM approvals JOIN runs ON runs.id = run_id
        WHERE repository_id = :repository AND number = :number""",
        repository=repository_id,
        number=number,
    )
    return [Approval(**row._asdict()) for row in rows]


def acting_on(tx: Tx, repository_id: int, number: int, after_run: int) -> list[Approval]:
    """Those of later runs that would change this issue or pull request, in whichever thread they were asked for."""
    # The plus sign keeps SQLite from the index on targets, where this number stands for every repository's thread.
    rows = tx.all(
        """SELECT approvals.* FROM approvals JOIN runs ON runs.id = approvals.run_id
        WHERE approvals.run_id > :after AND repository_id = :repository
        AND EXISTS (SELECT 1 FROM actions WHERE actions.run_id = approvals.run_id AND +target = :number)""",
        after=after_run,
        repository=repository_id,
        number=number,
    )
    return [Approval(**row._asdict()) for row in rows]


def decided_in(tx: Tx, job_id: int) -> Approval | None:
    row = tx.one("SELECT * FROM approvals WHERE decided_in = :job AND state != 'cancelled'", job=job_id)
    return Approval(**row._asdict()) if row else None


def run_decided_in(tx: Tx, job_id: int) -> int | None:
    approval = decided_in(tx, job_id)
    return approval.run_id if approval else None


def overdue(tx: Tx) -> list[tuple[str, int, int]]:
    """The approvals that have waited too long: each one's id, run and installation."""
    rows = tx.all(
        """SELECT a.id, run_id, installation FROM approvals a JOIN runs ON runs.id = run_id
        WHERE a.state = 'pending' AND a.created_at < :before""",
        before=time.time() - LIFETIME,
    )
    return [(row.id, row.run_id, row.installation) for row in rows]


def close(tx: Tx, approval: Approval, state: State, job_id: int, by: str | None = None, reason: str = "") -> bool:
    """False if another decision came first."""
    runs.lock(tx, approval.run_id)
    now = time.time()
    if not tx.run(
        """UPDATE approvals SET state = :state, decided_by = :by, reason = :reason, decided_in = :job, decided_at = :now
        WHERE id = :id AND state = 'pending'""",
        id=approval.id,
        state=state,
        by=by,
        reason=reason,
        job=job_id,
        now=now,
    ):
        return False
    tx.run(
        "UPDATE actions SET state = :state WHERE run_id = :run AND approval_id = :id AND state = 'waiting'",
        state="ready" if state == "approved" else state,
        run=approval.run_id,
        id=approval.id,
    )
    # Waiting for a person does not use up the run's time.
    sql = "UPDATE runs SET deadline = deadline + :waited WHERE id = :run"
    tx.run(sql, run=approval.run_id, waited=now - approval.created_at)
    return True


def fix_check_commit(tx: Tx, short_id: str, commit: str) -> str:
    """Of two jobs that race, the first one's commit counts. Returns that."""
    fixed: str = tx.value(
        "UPDATE approvals SET check_commit = coalesce(check_commit, :commit) WHERE id = :id RETURNING check_commit",
        id=short_id,
        commit=commit,
    )
    return fixed
