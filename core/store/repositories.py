"""The repositories that have changed since they were first seen: their name, config or labels."""

import time

from core.domain.request import Repository
from core.store.database import Tx


def note_change(tx: Tx, repository: Repository) -> None:
    """Its name, config or labels may have changed, so every process must drop what it cached."""
    tx.run(
        """INSERT INTO repositories (id, document, changed_at) VALUES (:id, :document, :now)
        ON CONFLICT (id) DO UPDATE SET document = :document, changed_at = :now""",
        id=repository.id,
        document=repository.json(),
        now=time.time(),
    )


def latest(tx: Tx, seen: Repository, seen_at: float) -> tuple[Repository, float]:
    """The repository as last heard of, and when it last changed."""
    row = tx.one("SELECT document, changed_at FROM repositories WHERE id = :id", id=seen.id)
    if row is None:
        return seen, 0
    if row.changed_at > seen_at:
        return Repository.read(row.document), row.changed_at
    return seen, row.changed_at
