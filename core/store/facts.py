"""Small things that every process should know: the App's identity, live workers, changed repositories."""

import json
import time
from typing import Any

from core.request.request import Repository
from core.store.database import Tx


def put(tx: Tx, name: str, value: Any) -> None:
    tx.run(
        """INSERT INTO facts (name, value, at) VALUES (:name, :value, :now)
        ON CONFLICT (name) DO UPDATE SET value = :value, at = :now""",
        name=name,
        value=json.dumps(value),
        now=time.time(),
    )


def get(tx: Tx, name: str) -> Any:
    return json.loads(tx.value("SELECT value FROM facts WHERE name = :name", name=name) or "null")


def forget(tx: Tx, name: str) -> None:
    tx.run("DELETE FROM facts WHERE name = :name", name=name)


def live_workers(tx: Tx) -> int:
    """The worker processes whose heartbeat is under 15 seconds old."""
    sql = "SELECT count(*) FROM facts WHERE name LIKE 'worker:%' AND at > :since"
    return int(tx.value(sql, since=time.time() - 15))


def prune(tx: Tx, prefix: str, before: float) -> None:
    tx.run("DELETE FROM facts WHERE name LIKE :pattern AND at < :before", pattern=f"{prefix}%", before=before)


def touch_repository(tx: Tx, repository: Repository) -> None:
    """Its name, config or labels may have changed, so every process must drop what it cached."""
    tx.run(
        """INSERT INTO repositories (id, document, changed_at) VALUES (:id, :document, :now)
        ON CONFLICT (id) DO UPDATE SET document = :document, changed_at = :now""",
        id=repository.id,
        document=repository.json(),
        now=time.time(),
    )


def repository(tx: Tx, seen: Repository, seen_at: float) -> tuple[Repository, float]:
    """The repository as last heard of, and when it last changed."""
    row = tx.one("SELECT document, changed_at FROM repositories WHERE id = :id", id=seen.id)
    if row is None:
        return seen, 0
    if row.changed_at > seen_at:
        return Repository.read(row.document), row.changed_at
    return seen, row.changed_at
