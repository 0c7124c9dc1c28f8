"""Runs and their trace: the audit trail of who asked for what."""

import time
from dataclasses import dataclass
from typing import Any, Literal

from core.domain.request import Request
from core.errors import Problem
from core.store.database import Tx
from core.text.secrets import redact

Kind = Literal["command", "model"]
State = Literal["running", "waiting", "done", "failed", "cancelled"]


class Cancelled(Exception):
    """The run was cancelled while this job worked on it."""


@dataclass(frozen=True)
class Record:
    id: int  # that of the job that opened it
    kind: Kind
    state: State
    request: Request
    created_at: float
    sealed: bool = False
    route: str | None = None
    turns: int = 0
    tokens: int = 0
    dollars: float = 0
    deadline: float | None = None
    answered_at: float | None = None


@dataclass(frozen=True)
class Entry:
    """A line of the trace. `answer`, `note`, `problem`, `plan` and `closing` go into the reply; the rest never do."""

    kind: str
    text: str
    worker: str = ""
    at: float = 0


def problem(error: Problem) -> Entry:
    return Entry("problem", error.markdown)


COLUMNS = "id, kind, state, request, route, sealed, turns, tokens, dollars, created_at, deadline, answered_at"


def record(row: Any) -> Record:
    return Record(**{**row._asdict(), "request": Request.read(row.request), "sealed": bool(row.sealed)})


def add(tx: Tx, run_id: int, kind: Kind, request: Request, created_at: float, sealed: bool = False) -> None:
    tx.run(
        """INSERT INTO runs
        (id, repository_id, installation, repository, number, sender, kind, state, request, created_at, sealed) VALUES
        (:id, :repository_id, :installation, :name, :number, :sender, :kind, 'running', :request, :at, :sealed)""",
        sealed=int(sealed),
        id=run_id,
        repository_id=request.repository.id,
        installation=request.repository.installation,
        name=request.repository.name,
        number=request.number,
        sender=request.sender.lower(),
        kind=kind,
        request=request.json(),
        at=created_at,
    )


def get(tx: Tx, run_id: int) -> Record | None:
    row = tx.one(f"SELECT {COLUMNS} FROM runs WHERE id = :id", id=run_id)
    return record(row) if row else None


def in_thread(tx: Tx, request: Request, *, unfinished: bool = False) -> list[Record]:
    """Newest first."""
    rows = tx.all(
        f"""SELECT {COLUMNS} FROM runs WHERE repository_id = :repository AND number = :number
        AND (NOT :only_unfinished OR state IN ('running', 'waiting')) ORDER BY id DESC LIMIT 100""",
        only_unfinished=unfinished,
        repository=request.repository.id,
        number=request.number,
    )
    return [record(row) for row in rows]


def waiting_without_thread(tx: Tx, repository_id: int) -> list[Record]:
    rows = tx.all(
        f"""SELECT {COLUMNS} FROM runs WHERE state = 'waiting' AND repository_id = :id AND number IS NULL
        ORDER BY id LIMIT 100""",
        id=repository_id,
    )
    return [record(row) for row in rows]


def unfinished(tx: Tx, installation: int, repositories: list[int]) -> list[int]:
    """Those in these repositories, or with none given, in the whole installation."""
    rows = tx.all("SELECT id, installation, repository_id FROM runs WHERE state IN ('running', 'waiting') ORDER BY id")
    if repositories:
        return [row.id for row in rows if row.repository_id in repositories]
    return [row.id for row in rows if row.installation == installation]


def lock(tx: Tx, run_id: int) -> State:
    """Take turns with the run's other jobs until this transaction ends."""
    state: State = tx.value(f"SELECT state FROM runs WHERE id = :id {tx.for_update}", id=run_id)
    return state


def require_live(tx: Tx, run_id: int) -> None:
    if lock(tx, run_id) == "cancelled":
        raise Cancelled


def set_state(tx: Tx, run_id: int, state: State) -> None:
    tx.run("UPDATE runs SET state = :state WHERE id = :id AND state != 'cancelled'", id=run_id, state=state)


def conclude(tx: Tx, run_id: int) -> bool:
    """Mark the run as done and answered. False if another job has ended the run meanwhile."""
    sql = "UPDATE runs SET state = 'done', answered_at = :now WHERE id = :id AND state = 'running'"
    return bool(tx.run(sql, id=run_id, now=time.time()))


def answered(tx: Tx, run_id: int) -> None:
    sql = "UPDATE runs SET answered_at = :now WHERE id = :id AND answered_at IS NULL"
    tx.run(sql, id=run_id, now=time.time())


def set_route(tx: Tx, run_id: int, route: str) -> None:
    tx.run("UPDATE runs SET route = :route WHERE id = :id", id=run_id, route=route)


def seal(tx: Tx, run_id: int) -> None:
    tx.run("UPDATE runs SET sealed = 1 WHERE id = :id", id=run_id)


def log(tx: Tx, run_id: int, *entries: Entry) -> None:
    tx.many(
        "INSERT INTO trace (run_id, at, kind, worker, text) VALUES (:run_id, :at, :kind, :worker, :text)",
        [
            {**vars(entry), "run_id": run_id, "at": time.time(), "text": redact(entry.text.replace("\0", ""))}
            for entry in entries
        ],
    )


def trace(tx: Tx, run_id: int) -> list[Entry]:
    rows = tx.all("SELECT kind, text, worker, at FROM trace WHERE run_id = :id ORDER BY id", id=run_id)
    return [Entry(*row) for row in rows]
