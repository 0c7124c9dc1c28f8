"""The pull requests whose CI report may be out of date, by branch and by head commit.

A fork's workflow run names no pull request, and another service's check names only its commit.
"""

import time

from core.store import key_values
from core.store.database import Tx

_PREFIX = "ci_reports:"
_FORGOTTEN_AFTER = 90 * 24 * 3600


def followed(tx: Tx, repository_id: int, branch: str) -> list[int]:
    return key_values.get(tx, _name(repository_id, branch)) or []


def repositories(tx: Tx) -> set[int]:
    """The ids of those in which any report is followed."""
    return {int(name.split(":")[1]) for name in key_values.starting_with(tx, _PREFIX)}


def follow(tx: Tx, repository_id: int, branch: str, number: int) -> None:
    tx.take_turns(_PREFIX)
    key_values.prune(tx, _PREFIX, time.time() - _FORGOTTEN_AFTER)
    key_values.put(tx, _name(repository_id, branch), sorted({*followed(tx, repository_id, branch), number}))


def unfollow(tx: Tx, repository_id: int, branch: str, number: int) -> None:
    tx.take_turns(_PREFIX)
    if others := [each for each in followed(tx, repository_id, branch) if each != number]:
        key_values.put(tx, _name(repository_id, branch), others)
    else:
        key_values.forget(tx, _name(repository_id, branch))


def _name(repository_id: int, branch: str) -> str:
    return f"{_PREFIX}{repository_id}:{branch}"
