"""Deleting what was copied from repositories: after a while, when the App is removed, or at the operator's word."""

import json
from dataclasses import dataclass

from sqlalchemy import inspect

from core.domain.request import Repository
from core.store import reports
from core.store.database import Tx

AT_ONCE = 500  # runs in one transaction, so that other writers never wait long

# A run may be pruned or forgotten only when nothing can still work on it. A failed job can, when it is retried.
_ENDED = """runs.state NOT IN ('running', 'waiting') AND runs.id NOT IN (
    SELECT coalesce(run_id, id) FROM jobs WHERE state IN ('pending', 'queued', 'running', 'parked', 'failed')
)"""


@dataclass(frozen=True)
class Scope:
    """One repository or, without one, all that an installation has."""

    installation: int
    repository_id: int | None = None

    @property
    def payload_pattern(self) -> str:
        """For LIKE. Jobs' payloads have several shapes, but each that is about a repository holds its id."""
        return f"%{self.repository_id}%" if self.repository_id else "%"


def prune_old_runs(tx: Tx, before: float) -> int:
    """Returns how many were pruned. Call it until that is none."""
    rows = tx.all(
        f"SELECT id, request FROM runs WHERE pruned = 0 AND created_at < :before AND {_ENDED} LIMIT :most",
        before=before,
        most=AT_ONCE,
    )
    for run_id, request in rows:
        _prune_run(tx, run_id, request)
    return len(rows)


def prune_runs_in(tx: Tx, scope: Scope) -> int:
    """Like `prune_old_runs`, however young they are."""
    rows = tx.all(
        f"""SELECT id, request FROM runs WHERE pruned = 0 AND installation = :installation
        AND repository_id = coalesce(:repository, repository_id) AND {_ENDED} LIMIT :most""",
        installation=scope.installation,
        repository=scope.repository_id,
        most=AT_ONCE,
    )
    for run_id, request in rows:
        _prune_run(tx, run_id, request)
    return len(rows)


def _prune_run(tx: Tx, run_id: int, stored_request: str) -> None:
    """Delete the run's conversations, and its copy of the thread's text. Its audit trail stays."""
    request = json.loads(stored_request)
    if request.get("thread"):
        request["thread"].update(title="", body="")
    request["source"]["context"] = ""
    tx.run("UPDATE runs SET request = :request, pruned = 1 WHERE id = :id", id=run_id, request=json.dumps(request))
    tx.run("DELETE FROM workers WHERE run_id = :id", id=run_id)


def empty_payloads_in(tx: Tx, scope: Scope) -> None:
    """Of the jobs that are done. Their keys stay, so that a delivery that comes again is still not run again."""
    tx.run(
        """UPDATE jobs SET payload = '{}', error = NULL
        WHERE state = 'done' AND installation = :installation AND payload LIKE :pattern""",
        installation=scope.installation,
        pattern=scope.payload_pattern,
    )


def scopes_named(tx: Tx, name: str) -> list[Scope]:
    """The repositories last known by that name, under each installation that they have had."""
    name = name.strip().lower()
    if not name:
        return []
    scopes = []
    for repository_id in reports.repositories_named(tx, name):
        rows = tx.all("SELECT DISTINCT installation FROM runs WHERE repository_id = :id", id=repository_id)
        scopes += [Scope(row.installation, repository_id) for row in rows]
    for row in tx.all("SELECT document FROM watches UNION ALL SELECT document FROM repositories"):
        repository = Repository.read(row.document)
        if repository.name.lower() == name:
            scopes.append(Scope(repository.installation, repository.id))
    return list(dict.fromkeys(scopes))


def forget_runs(tx: Tx, repository_id: int) -> int:
    """Delete runs that have ended, with their audit trail. Returns how many. Call it until that is none."""
    rows = tx.all(
        f"SELECT id FROM runs WHERE repository_id = :id AND {_ENDED} LIMIT :most", id=repository_id, most=AT_ONCE
    )
    ids = [{"id": row.id} for row in rows]
    for table in _tables_with(tx, "run_id") - {"jobs"}:
        tx.many(f"DELETE FROM {table} WHERE run_id = :id", ids)
    tx.many("DELETE FROM runs WHERE id = :id", ids)
    return len(ids)


def forget_copies(tx: Tx, scope: Scope) -> None:
    """Drop the repository's failed jobs, and delete its payloads and the issues that were learned from."""
    tx.run(
        """UPDATE jobs SET state = 'done', error = NULL WHERE state = 'failed' AND installation = :installation
        AND (payload LIKE :pattern OR run_id IN (SELECT id FROM runs WHERE repository_id = :repository))""",
        installation=scope.installation,
        pattern=scope.payload_pattern,
        repository=scope.repository_id,
    )
    empty_payloads_in(tx, scope)
    for table in ("histories", "issues", "labellings"):
        tx.run(f"DELETE FROM {table} WHERE repository_id = :id", id=scope.repository_id)


def runs_left(tx: Tx, repository_id: int) -> int:
    return int(tx.value("SELECT count(*) FROM runs WHERE repository_id = :id", id=repository_id))


def _tables_with(tx: Tx, column: str) -> set[str]:
    """From the schema itself, so that a table that is added later is not overlooked."""
    schema = inspect(tx.connection)
    tables = schema.get_table_names()
    return {table for table in tables if any(each["name"] == column for each in schema.get_columns(table))}
