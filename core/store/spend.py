"""What models have cost: by run, and by day."""

import time
from datetime import UTC, datetime

from core.store.database import Tx


def today() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d")


def add_to_run(tx: Tx, run_id: int, turns: int, tokens: int, dollars: float, seconds: float) -> None:
    """The run's clock starts with its first charge."""
    tx.run(
        """UPDATE runs SET turns = turns + :turns, tokens = tokens + :tokens, dollars = dollars + :dollars,
        deadline = coalesce(deadline, :deadline) WHERE id = :id""",
        id=run_id,
        turns=turns,
        tokens=tokens,
        dollars=dollars,
        deadline=time.time() + seconds,
    )


def extend_deadline(tx: Tx, run_id: int, seconds: float) -> None:
    """For a wait that is not the run's doing, and so does not use up its time."""
    tx.run("UPDATE runs SET deadline = deadline + :seconds WHERE id = :id", id=run_id, seconds=seconds)


def add_to_day(tx: Tx, day: str, scope: str, dollars: float) -> float:
    """Returns the new total."""
    total = tx.value(
        """INSERT INTO spend (day, scope, dollars) VALUES (:day, :scope, :dollars)
        ON CONFLICT (day, scope) DO UPDATE SET dollars = spend.dollars + :dollars RETURNING dollars""",
        day=day,
        scope=scope,
        dollars=dollars,
    )
    return float(total)


def model_runs_before(tx: Tx, run_id: int, sender: str, since: float) -> int:
    """How many of the sender's earlier runs reached a model. One that was refused does not count."""
    sql = """SELECT count(*) FROM runs WHERE sender = :sender AND created_at > :since AND id < :id AND kind = 'model'
    AND (deadline IS NOT NULL OR state = 'running')"""
    return int(tx.value(sql, id=run_id, sender=sender.lower(), since=since))
