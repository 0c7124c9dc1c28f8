"""Transactions on SQLite or PostgreSQL.

The other modules here are functions that take a `Tx` first and touch nothing but the database, so that
`database.write(jobs.claim, 7)` may run them in a commit shared with other threads, or run them again.
"""

import sqlite3
import threading
import time
from collections import deque, namedtuple
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar
from zlib import crc32

from sqlalchemy import Connection, TextClause, create_engine, event, inspect, text
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from core.errors import Problem, Unavailable

P = ParamSpec("P")
T = TypeVar("T")
MIGRATIONS = Path(__file__).parent / "migrations"
_DEADLOCK = "40P01"


class StoreUnavailable(Unavailable):
    """The disk is full, or the database cannot be reached."""


@cache
def _statement(sql: str) -> TextClause:
    return text(sql)


def _storable(values: dict[str, Any]) -> dict[str, Any]:
    """PostgreSQL's text cannot hold a NUL."""
    return {name: value.replace("\0", "") if isinstance(value, str) else value for name, value in values.items()}


@cache
def _row_type(description: tuple[tuple[Any, ...], ...]) -> Any:
    return namedtuple("Row", [column[0] for column in description], rename=True)


class Tx:
    """SQL that both databases accept, with `:named` parameters. Rows are named tuples."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # SQLite's driver takes this SQL as it is, and runs it faster than SQLAlchemy can pass it on.
        driver = connection.connection.driver_connection
        self.sqlite = driver if isinstance(driver, sqlite3.Connection) else None

    def run(self, sql: str, /, **values: Any) -> int:
        """Returns the number of rows changed."""
        if self.sqlite:
            return self.sqlite.execute(sql, _storable(values)).rowcount
        return self.connection.execute(_statement(sql), _storable(values)).rowcount

    def many(self, sql: str, rows: list[dict[str, Any]]) -> None:
        if self.sqlite:
            self.sqlite.executemany(sql, map(_storable, rows))
        elif rows:
            self.connection.execute(_statement(sql), [_storable(row) for row in rows])

    def all(self, sql: str, /, **values: Any) -> list[Any]:
        if self.sqlite:
            cursor = self.sqlite.execute(sql, _storable(values))
            return list(map(_row_type(cursor.description)._make, cursor.fetchall()))
        return list(self.connection.execute(_statement(sql), _storable(values)).all())

    def one(self, sql: str, /, **values: Any) -> Any:
        """The first row, or None."""
        return next(iter(self.all(sql, **values)), None)

    def value(self, sql: str, /, **values: Any) -> Any:
        row = self.one(sql, **values)
        return row[0] if row else None

    def take_turns(self, name: str) -> None:
        """Wait for any other transaction that has given this name. On SQLite all writers take turns anyway."""
        if not self.sqlite:
            self.run("SELECT pg_advisory_xact_lock(:lock)", lock=crc32(f"countersign {name}".encode()))


@dataclass(slots=True)
class _Write:
    work: Callable[[Tx], Any]
    turn: threading.Lock  # released when the write has ended, or when its thread is to commit for the others
    ended: bool = False
    result: Any = None
    error: Exception | None = None


class Database:
    def __init__(self, url: str) -> None:
        self.embedded = url.startswith("sqlite")
        if self.embedded:
            self.engine = create_engine(
                url, isolation_level="AUTOCOMMIT", pool_size=16, max_overflow=-1, hide_parameters=True,
                pool_use_lifo=True, pool_reset_on_return=None, connect_args={"timeout": 8, "cached_statements": 256},
            )  # fmt: skip
            event.listen(self.engine, "connect", _make_durable)
        else:
            self.engine = create_engine(
                url, pool_size=8, max_overflow=4, pool_timeout=8, pool_pre_ping=True, hide_parameters=True,
                connect_args={"connect_timeout": 4, "tcp_user_timeout": 8000},
            )  # fmt: skip
            event.listen(self.engine, "connect", _limit_idling)
        self._waiting: deque[_Write] = deque()
        self._guard = threading.Lock()
        self._committing = False

    def read(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            with self.engine.connect() as connection:
                return work(Tx(connection), *args, **kwargs)
        except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
            raise _translate(error) from error

    def write(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` atomically, and return once it is on disk."""
        try:
            commit = self._write_in_group if self.embedded else self._write_alone
            return commit(lambda tx: work(tx, *args, **kwargs))
        except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
            raise _translate(error) from error

    def migrate(self) -> None:
        """Bring the schema up to date. Safe when several processes start at once."""
        known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        found = self.read(_revision)
        if found and found not in known:
            raise Problem(
                "DATABASE_TOO_NEW",
                "A newer Countersign wrote this database.",
                "Upgrade Countersign, or restore a backup made with this version.",
            )
        if found != known[-1]:
            self.write(self._upgrade)

    def _upgrade(self, tx: Tx) -> None:
        from alembic import command, config  # slow to import, and rarely needed

        if self.embedded:
            tx.connection.begin()  # tells Alembic that the transaction is not its own to commit
        else:
            tx.run("SET LOCAL idle_in_transaction_session_timeout = 0")
        tx.take_turns("migration")
        settings = config.Config(attributes={"connection": tx.connection})
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")

    def _write_alone(self, work: Callable[[Tx], T], tries: int = 3) -> T:
        """Rows are locked in the order: own job, run, the rest. Only a step on others' jobs, such as a cancel, can
        deadlock. PostgreSQL then rolls one side back, and that side runs again."""
        try:
            with self.engine.begin() as connection:
                return work(Tx(connection))
        except DBAPIError as error:
            if tries == 1 or getattr(error.orig, "sqlstate", None) != _DEADLOCK:
                raise
        return self._write_alone(work, tries - 1)

    def _write_in_group(self, work: Callable[[Tx], T]) -> T:
        """SQLite has one writer, and a commit costs a sync. So one thread commits for all that are waiting."""
        mine = _Write(work, threading.Lock())
        mine.turn.acquire()
        with self._guard:
            self._waiting.append(mine)
            leading, self._committing = not self._committing, True
        if not leading:
            mine.turn.acquire()
        if not mine.ended:
            group = [self._waiting.popleft() for _ in range(len(self._waiting))]
            try:
                self._commit(group)
            except BaseException:  # such as Ctrl-C: the others must not take their writes for stored
                for write in group:
                    write.error = StoreUnavailable("The commit was interrupted")
                raise
            finally:
                with self._guard:
                    self._committing = bool(self._waiting)
                    if self._waiting:
                        self._waiting[0].turn.release()
                for write in group:
                    write.ended = True
                    write.turn.release()
        if mine.error:
            raise mine.error
        result: T = mine.result
        return result

    def _commit(self, group: list[_Write]) -> None:
        left = list(group)
        while left:
            current = None
            try:
                with self.engine.connect() as connection:
                    tx = Tx(connection)
                    tx.run("BEGIN IMMEDIATE")
                    try:
                        for current in left:
                            current.result = current.work(tx)
                        current = None
                        tx.run("COMMIT")
                        return
                    finally:
                        if tx.sqlite and not connection.invalidated:
                            tx.sqlite.rollback()
            except Exception as error:
                # One write's failure is its own: the others run again without it.
                for failed in [current] if current else list(left):
                    failed.error = error
                    left = [write for write in left if write is not failed]


def _make_durable(connection: Any, _: object) -> None:
    # SQLite does not wait for this lock: of several processes that open a new file at once, all but one are refused.
    deadline = time.monotonic() + 2
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            if time.monotonic() > deadline or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(0.02)
    connection.execute("PRAGMA synchronous=FULL")


def _limit_idling(connection: Any, _: object) -> None:
    """A process that freezes inside a transaction must not keep its locks from the others."""
    connection.execute("SET idle_in_transaction_session_timeout = '10s'")
    connection.commit()


def _revision(tx: Tx) -> str | None:
    if not inspect(tx.connection).has_table("alembic_version"):
        return None
    revision: str | None = tx.value("SELECT version_num FROM alembic_version")
    return revision


def _translate(error: Exception) -> Exception:
    if isinstance(
        error, IntegrityError | ProgrammingError | DataError | sqlite3.IntegrityError | sqlite3.ProgrammingError
    ):
        return RuntimeError(f"A statement is wrong: {error}")
    return StoreUnavailable(f"The database failed: {str(getattr(error, 'orig', error)).splitlines()[0]}")
