"""What each repository's config listens for, so that any process can tell without asking GitHub."""

import time
from collections.abc import Collection

from core.domain.request import Repository
from core.store.database import Tx

TRUSTED = 300  # seconds, in case the push that changed the config was never delivered
SLASH_COMMANDS = "slash_commands"  # noted beside the events, where the config turns them on
ANY = "*"  # stands for the events of a config that was just pushed, until it has been read


def note(tx: Tx, repository: Repository, changed_at: float, events: Collection[str], checked_at: float) -> None:
    tx.run(
        """INSERT INTO watches (repository_id, installation, document, events, changed_at, checked_at)
        VALUES (:id, :installation, :document, :events, :changed_at, :now) ON CONFLICT (repository_id) DO UPDATE
        SET installation = :installation, document = :document, events = :events, changed_at = :changed_at,
        checked_at = :now WHERE watches.changed_at <= :changed_at""",
        id=repository.id,
        installation=repository.installation,
        document=repository.json(),
        events=" ".join(events),
        changed_at=changed_at,
        now=checked_at,
    )


def events(tx: Tx, repository_id: int) -> list[str] | None:
    """None if the config may have changed since it was read."""
    found = tx.value(
        """SELECT events FROM watches WHERE repository_id = :id AND checked_at > :since
        AND changed_at >= coalesce((SELECT changed_at FROM repositories WHERE id = :id), 0)""",
        id=repository_id,
        since=time.time() - TRUSTED,
    )
    return None if found is None else found.split()


def last_known(tx: Tx, repository_id: int) -> list[str]:
    """Those of the last valid config that was read, however long ago."""
    found = tx.value("SELECT events FROM watches WHERE repository_id = :id", id=repository_id) or ""
    return [event for event in found.split() if event != ANY]


def expect_any(tx: Tx, repository: Repository) -> None:
    """The config was pushed. Call this after `repositories.note_change`."""
    changed_at = tx.value("SELECT changed_at FROM repositories WHERE id = :id", id=repository.id)
    note(tx, repository, changed_at, [*last_known(tx, repository.id), ANY], checked_at=0)


def by_repository(tx: Tx) -> dict[int, list[str]]:
    """The events as last noted, however long ago. A repository with none is left out."""
    rows = tx.all("SELECT repository_id, events FROM watches WHERE events != ''")
    return {row.repository_id: row.events.split() for row in rows}


def scheduled(tx: Tx) -> list[Repository]:
    rows = tx.all("SELECT document FROM watches WHERE events LIKE '%schedule%'")
    return [Repository.read(row.document) for row in rows]


def installations(tx: Tx) -> list[int]:
    """Those that something is kept for."""
    rows = tx.all(
        """SELECT installation FROM watches UNION SELECT installation FROM histories
        UNION SELECT installation FROM orders WHERE due_at IS NOT NULL"""
    )
    return [row.installation for row in rows]


def keep_only(tx: Tx, installation: int, repositories: Collection[int]) -> None:
    """Forget the installation's other repositories, and all that was learned from them."""
    known = tx.all(
        """SELECT repository_id FROM watches WHERE installation = :id
        UNION SELECT repository_id FROM histories WHERE installation = :id""",
        id=installation,
    )
    gone = [{"id": row[0]} for row in known if row[0] not in repositories]
    for table in ("watches", "histories", "issues", "labellings"):
        tx.many(f"DELETE FROM {table} WHERE repository_id = :id", gone)
