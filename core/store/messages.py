"""What a run has to tell people, besides what became of its actions. Its reply is rendered from these."""

import time
from dataclasses import dataclass
from typing import Literal

from core.errors import Problem
from core.store import trace
from core.store.database import Tx

Kind = Literal[
    "answer",  # a command's
    "note",
    "problem",
    "decided",  # which approval a comment decided
    "plan",  # a model's, shown with its approval
    "closing",  # a model's last words
    "withheld",  # the same, where they may not be posted
    "question",  # a model's, for the requester, or its reason for stopping
    "ci_failing",  # an automation's report on a pull request, for its standing comment
    "ci_not_failing",
]


@dataclass(frozen=True)
class Message:
    kind: Kind
    text: str
    worker: str = ""
    at: float = 0


def problem(error: Problem) -> Message:
    return Message("problem", error.markdown)


def add(tx: Tx, run_id: int, *messages: Message) -> None:
    """The audit log gets a copy."""
    tx.many(
        "INSERT INTO messages (run_id, at, kind, worker, text) VALUES (:run_id, :at, :kind, :worker, :text)",
        [{**vars(each), "run_id": run_id, "at": time.time(), "text": trace.storable(each.text)} for each in messages],
    )
    trace.add(tx, run_id, *(trace.Entry(each.kind, each.text, each.worker) for each in messages))


def replace_notes(tx: Tx, run_id: int, worker: str, notes: list[str]) -> None:
    """A worker's notes say what it did not read, which a later read can make untrue."""
    tx.run("DELETE FROM messages WHERE run_id = :id AND kind = 'note' AND worker = :worker", id=run_id, worker=worker)
    add(tx, run_id, *(Message("note", note, worker) for note in notes))


def of_run(tx: Tx, run_id: int) -> list[Message]:
    rows = tx.all("SELECT kind, text, worker, at FROM messages WHERE run_id = :id ORDER BY id", id=run_id)
    return [Message(*row) for row in rows]
