"""Runs: who asked for what. `run_state.py` moves a run from one state to the next."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from core.domain.request import Request
from core.domain.roles import Role
from core.store.database import Tx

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
    may_review: bool = False  # it is sealed, but may post a security review of the changed lines
    route: str | None = None
    turns: int = 0
    tokens: int = 0
    dollars: float = 0
    deadline: float | None = None
    answered_at: float | None = None
    commands: list[str] | None = None  # the names of its commands, once they are planned
    undoes: int | None = None  # the run whose writes it takes back
    cancelled_by: int | None = None  # the run whose `cancel` stopped it
    read_private: bool = False  # it has read what is one person's alone


# The values of the column `sealed`, besides 0.
_WHOLLY = 1
_BUT_FOR_A_REVIEW = 2

COLUMNS = """id, kind, state, request, route, sealed, turns, tokens, dollars, created_at, deadline, answered_at,
commands, undoes, cancelled_by, read_private"""


def record(row: Any) -> Record:
    columns = row._asdict()
    columns["request"] = Request.read(row.request)
    columns["sealed"] = bool(row.sealed)
    columns["may_review"] = row.sealed == _BUT_FOR_A_REVIEW
    columns["read_private"] = bool(row.read_private)
    columns["commands"] = None if row.commands is None else row.commands.split()
    return Record(**columns)


def save(tx: Tx, run_id: int, kind: Kind, request: Request, created_at: float) -> None:
    """Open a run. Until its first action is journalled, a later step may still change its kind or its request."""
    tx.run(
        """INSERT INTO runs
        (id, repository_id, installation, repository, number, sender, kind, state, request, created_at, sealed) VALUES
        (:id, :repository_id, :installation, :name, :number, :sender, :kind, 'running', :request, :at, 0)
        ON CONFLICT (id) DO UPDATE SET kind = :kind, request = :request, number = :number""",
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


def set_commands(tx: Tx, run_id: int, names: Iterable[str], undoes: int | None) -> None:
    sql = "UPDATE runs SET commands = :names, undoes = :undoes WHERE id = :id"
    tx.run(sql, id=run_id, names=" ".join(dict.fromkeys(names)), undoes=undoes)


def get(tx: Tx, run_id: int) -> Record | None:
    row = tx.one(f"SELECT {COLUMNS} FROM runs WHERE id = :id", id=run_id)
    return record(row) if row else None


def in_thread(tx: Tx, request: Request, *, unfinished: bool = False) -> list[Record]:
    """Newest first. A run whose job has given up is unfinished for as long as its approval waits."""
    rows = tx.all(
        f"""SELECT {COLUMNS} FROM runs WHERE repository_id = :repository AND number = :number
        AND (NOT :only_unfinished OR state IN ('running', 'waiting') OR EXISTS
            (SELECT 1 FROM approvals WHERE run_id = runs.id AND approvals.state = 'pending'))
        ORDER BY id DESC LIMIT 100""",
        only_unfinished=unfinished,
        repository=request.repository.id,
        number=request.number,
    )
    return [record(row) for row in rows]


def last_role(tx: Tx, repository_id: int, login: str) -> Role:
    """The one that this person had at their last finished run here. It may have changed since."""
    request = tx.value(
        """SELECT request FROM runs WHERE sender = :sender AND state = 'done' AND repository_id = :id
        ORDER BY id DESC LIMIT 1""",
        sender=login.lower(),
        id=repository_id,
    )
    return Request.read(request).role if request else Role.NONE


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


def answered(tx: Tx, run_id: int) -> None:
    sql = "UPDATE runs SET answered_at = :now WHERE id = :id AND answered_at IS NULL"
    tx.run(sql, id=run_id, now=time.time())


def set_route(tx: Tx, run_id: int, route: str) -> None:
    tx.run("UPDATE runs SET route = :route WHERE id = :id", id=run_id, route=route)


def seal(tx: Tx, run_id: int) -> None:
    tx.run("UPDATE runs SET sealed = :how WHERE id = :id", id=run_id, how=_WHOLLY)


def seal_but_for_a_review(tx: Tx, run_id: int) -> None:
    """A run that is wholly sealed stays so."""
    tx.run("UPDATE runs SET sealed = :how WHERE id = :id AND sealed = 0", id=run_id, how=_BUT_FOR_A_REVIEW)


def note_private_read(tx: Tx, run_id: int) -> None:
    tx.run("UPDATE runs SET read_private = 1 WHERE id = :id", id=run_id)
