"""What tells that a delivery is late, and what it has to give way to."""

from core.domain.request import Request
from core.store import key_values
from core.store.database import Tx


def note(tx: Tx, delivery: str, failed_at: float) -> None:
    key_values.put(tx, f"recovered:late:{delivery}", failed_at)


def failed_at(tx: Tx, delivery: str) -> float | None:
    """When GitHub first tried it. None for a delivery that catch-up did not fetch."""
    at: float | None = key_values.get(tx, f"recovered:late:{delivery}")
    return at


def unfinished_clicks(tx: Tx) -> list[str]:
    """Their payloads."""
    sql = """SELECT payload FROM jobs WHERE state IN ('pending', 'queued', 'running')
    AND lane = 'urgent' AND kind = 'click'"""
    return [row.payload for row in tx.all(sql)]


def latest_request(tx: Tx, request: Request) -> Request | None:
    """That of the newest run in the same thread."""
    document = tx.value(
        "SELECT request FROM runs WHERE repository_id = :repository AND number = :number ORDER BY id DESC LIMIT 1",
        repository=request.repository.id,
        number=request.number,
    )
    return Request.read(document) if document else None
