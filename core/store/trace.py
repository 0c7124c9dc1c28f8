"""The audit log: what happened in a run, for people to read. The app itself decides nothing by it."""

import time
from dataclasses import dataclass

from core.store.database import Tx
from core.text.secrets import redact


@dataclass(frozen=True)
class Entry:
    kind: str
    text: str
    worker: str = ""
    at: float = 0


def add(tx: Tx, run_id: int, *entries: Entry) -> None:
    tx.many(
        "INSERT INTO trace (run_id, at, kind, worker, text) VALUES (:run_id, :at, :kind, :worker, :text)",
        [{**vars(entry), "run_id": run_id, "at": time.time(), "text": storable(entry.text)} for entry in entries],
    )


def of_run(tx: Tx, run_id: int) -> list[Entry]:
    rows = tx.all("SELECT kind, text, worker, at FROM trace WHERE run_id = :id ORDER BY id", id=run_id)
    return [Entry(*row) for row in rows]


def storable(text: str) -> str:
    return redact(text.replace("\0", ""))  # a NUL could hide a credential from the redaction
