"""The app's own comments that someone has deleted. GitHub keeps no trace of one, so a read-back has to look here."""

from core.store import key_values
from core.store.database import Tx

_PREFIX = "deleted:"


def note(tx: Tx, markers: list[str], comment_id: int) -> None:
    for marker in markers:
        key_values.put(tx, f"{_PREFIX}{marker}", comment_id)


def id_of(tx: Tx, marker: str) -> int | None:
    """None if no comment with this marker is known to have been deleted."""
    comment_id: int | None = key_values.get(tx, f"{_PREFIX}{marker}")
    return comment_id


def prune(tx: Tx, before: float) -> None:
    key_values.prune(tx, _PREFIX, before)
