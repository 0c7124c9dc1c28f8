"""What the runs of `stale` in a repository have proposed."""

from typing import Any

from core.store.database import Tx

_RUNS = "SELECT id FROM runs WHERE repository_id = :id AND commands LIKE '%stale%'"


def requests(tx: Tx, repository_id: int) -> dict[int, str]:
    """The stored request of each run that proposed something."""
    sql = f"SELECT id, request FROM runs WHERE id IN (SELECT run_id FROM actions WHERE run_id IN ({_RUNS}))"
    return {row.id: row.request for row in tx.all(sql, id=repository_id)}


def proposals(tx: Tx, repository_id: int) -> list[Any]:
    """Their warnings, closings and removals of a label, oldest first."""
    sql = f"""SELECT a.run_id, a.target, a.tool, a.state, a.result, r.created_at
    FROM actions a JOIN runs r ON r.id = a.run_id
    WHERE a.run_id IN ({_RUNS}) AND a.tool IN ('add_issue_comment', 'close_issue', 'remove_label')
    ORDER BY a.run_id, a.position"""
    return list(tx.all(sql, id=repository_id))
