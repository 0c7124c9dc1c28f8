"""Small values by name, which every process should know: the App's identity, live workers, how far catch-up got."""

import json
import time
from typing import Any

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


def starting_with(tx: Tx, prefix: str) -> dict[str, Any]:
    rows = tx.all("SELECT name, value FROM facts WHERE name LIKE :pattern", pattern=f"{prefix}%")
    return {name: json.loads(value) for name, value in rows}


def forget(tx: Tx, name: str) -> None:
    tx.run("DELETE FROM facts WHERE name = :name", name=name)


def live_workers(tx: Tx) -> int:
    """The worker processes whose heartbeat is under 15 seconds old."""
    sql = "SELECT count(*) FROM facts WHERE name LIKE 'worker:%' AND at > :since"
    return int(tx.value(sql, since=time.time() - 15))


def prune(tx: Tx, prefix: str, before: float) -> None:
    tx.run("DELETE FROM facts WHERE name LIKE :pattern AND at < :before", pattern=f"{prefix}%", before=before)
