"""Backing up and restoring the database, so that a restore repeats no write."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from core.errors import Problem
from core.settings import Settings
from core.store import key_values, orders, run_state
from core.store.connect import open_database
from core.store.database import Database, Tx
from webapp.runtime import Runtime

_HELD = "RESTORED: It was unfinished in the backup, and may have been done since. Look on GitHub before retrying it."


def save(database: Database, file: Path) -> None:
    if not database.embedded:
        raise _refused("The database is PostgreSQL.", "Back it up with `pg_dump`.")
    file.touch(0o600, exist_ok=False)
    try:
        database.read(lambda tx: tx.run("VACUUM INTO :file", file=str(file.absolute())))
    except BaseException:
        file.unlink()  # half a copy must not pass for a backup
        raise


def restore(settings: Settings, file: Path | None) -> str:
    """Put `file` in place, or take over what `pg_restore` has put there. Returns a report for the operator."""
    is_sqlite = settings.database.startswith("sqlite")
    if is_sqlite != (file is not None):
        fix = "Name the file that `countersign backup` wrote or, for PostgreSQL, run `pg_restore` and name none."
        raise _refused("The backup and the database are not of one kind.", fix)
    runtime = Runtime(settings)
    old_database = None
    try:
        if file:
            _check(file)
            settings.countersign_home.mkdir(mode=0o700, parents=True, exist_ok=True)
            runtime.own_the_home()
            old_database = _swap(file, Path(settings.database.partition(":///")[2]))
        database = open_database(settings)
        if not file and database.read(key_values.live_workers):
            raise _refused("A worker was running moments ago.", "Stop every process, wait 15 seconds, and try again.")
        waiting, held = database.write(_hold_back)
        database.close()
    finally:
        runtime.stop()
    aside = f" The database that was there is now {old_database}." if old_database else ""
    return f"Restored.{aside}\nApprovals cancelled: {waiting}. Jobs held back, which `countersign runs` lists: {held}."


def _check(file: Path) -> None:
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as copy:
            copy.execute("SELECT version_num FROM alembic_version, runs LIMIT 1")
            verdict = copy.execute("PRAGMA quick_check").fetchone()[0]
            if verdict != "ok":
                raise sqlite3.DatabaseError(verdict)
    except sqlite3.DatabaseError as error:
        raise _refused(f"That is not a whole backup: {error}.", "Name one that `countersign backup` wrote.") from None


def _swap(file: Path, target: Path) -> str | None:
    """Copy `file` to `target`. Returns where the database that was there has gone, if there was one.

    Its write-ahead log goes with it, since that would corrupt the new one.
    """
    fresh = Path(shutil.copy(file, f"{target}.new"))
    old = f"{target}.before-restore-{uuid4().hex[:8]}"
    suffixes = [suffix for suffix in ("", "-wal", "-shm") if Path(f"{target}{suffix}").exists()]
    for suffix in suffixes:
        Path(f"{target}{suffix}").rename(old + suffix)
    fresh.chmod(0o600)
    fresh.rename(target)
    return old if suffixes else None


def _hold_back(tx: Tx) -> tuple[int, int]:
    """Cancel the standing orders and waiting approvals, and fail the unfinished jobs. Returns the last two counts.

    The backup cannot know what was decided, sent or fetched from GitHub after it was made.
    """
    waiting = tx.all("SELECT run_id FROM approvals WHERE state = 'pending'")
    reason = "Cancelled, since the database was restored from a backup."
    for run_id in {*(row.run_id for row in waiting), *orders.live_runs(tx)}:
        run_state.cancel(tx, run_id, 0, None, reason)
    tx.run("UPDATE runs SET state = 'failed' WHERE state = 'running'")
    sql = """UPDATE jobs SET state = 'failed', thread = NULL, error = :error
    WHERE state NOT IN ('done', 'failed') AND installation != 0  -- the others are the app's own chores
    AND kind != 'order'  -- a look at an order that has ended only says so"""
    held = tx.run(sql, error=_HELD)
    key_values.put(tx, "born", time.time())  # catch-up recovers no delivery from before this
    return len(waiting), held


def _refused(cause: str, fix: str) -> Problem:
    return Problem("VALIDATION_FAILED", cause, fix)
