"""Notices that the App has left a repository, by which every node learns to delete what its own disk holds."""

from uuid import uuid4

from core.store import key_values
from core.store.database import Tx
from core.store.retention import Scope

_PREFIX = "removed:"


def announce(tx: Tx, scope: Scope) -> None:
    key_values.put(tx, f"{_PREFIX}{uuid4().hex}", [scope.installation, scope.repository_id])


def notices(tx: Tx) -> dict[str, Scope]:
    """Each under a name that no other has."""
    return {name: Scope(*value) for name, value in key_values.starting_with(tx, _PREFIX).items()}


def prune(tx: Tx, before: float) -> None:
    key_values.prune(tx, _PREFIX, before)
