"""Backing up and restoring the database, so that a restore repeats no write."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from core.errors import Problem
from core.settings import Settings
from core.store import key_values, run_state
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
    url, runtime, aside = settings.database, Runtime(settings), ""
    if url.startswith("sqlite") != (file is not None):
        fix = "Name the file that `countersign backup` wrote or, for PostgreSQL, run `pg_restore` and name none."
        raise _refused("The backup and the database are not of one kind.", fix)
    try:
        if file:
            _check(file)
            settings.countersign_home.mkdir(mode=0o700, parents=True, exist_ok=True)
            runtime.own_the_home()
            aside = _swap(file, Path(url.partition(":///")[2]))
        database = open_database(settings)
        if not file and database.read(key_values.live_workers):
            raise _refused("A worker was running moments ago.", "Stop every process, wait 15 seconds, and try again.")
        waiting, held = database.write(_hold_back)
        database.close()
    finally:
        runtime.stop()
    return f"Restored.{aside}\nApprovals cancelled: {waiting}. Jobs held back, which `countersign runs` lists: {held}."


def _check(file: Path) -> None:
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as copy:
            copy.execute("SELECT version_num FROM alembic_version, runs LIMIT 1")
            if (found := copy.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(found)
    except sqlite3.DatabaseError as error:
        raise _refused(f"That is not a whole backup: {error}.", "Name one that `countersign backup` wrote.") from None


def _swap(file: Path, target: Path) -> str:
    """The old database goes aside together with its write-ahead log, which would corrupt the new one."""
    fresh, old = shutil.copy(file, f"{target}.new"), f"{target}.before-restore-{uuid4().hex[:8]}"
    parts = [end for end in ("", "-wal", "-shm") if Path(f"{target}{end}").exists()]
    for end in parts:
        Path(f"{target}{end}").rename(old + end)
    Path(fresh).chmod(0o600)
    Path(fresh).rename(target)
    return f" The database that was there is now {old}." if parts else ""


def _hold_back(tx: Tx) -> tuple[int, int]:
    """The backup cannot know what was decided, sent or fetched from GitHub after it was made."""
    waiting = tx.all("SELECT run_id FROM approvals WHERE state = 'pending'")
    for row in waiting:
        run_state.cancel(tx, row.run_id, 0, None, "Cancelled, since the database was restored from a backup.")
    tx.run("UPDATE runs SET state = 'failed' WHERE state = 'running'")
    sql = """UPDATE jobs SET state = 'failed', thread = NULL, error = :error
    WHERE state NOT IN ('done', 'failed') AND installation != 0"""  # the others are the app's own chores
    held = tx.run(sql, error=_HELD)
    key_values.put(tx, "born", time.time())
    return len(waiting), held


def _refused(cause: str, fix: str) -> Problem:
    return Problem("VALIDATION_FAILED", cause, fix)
