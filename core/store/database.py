"""Transactions on SQLite or PostgreSQL.

The other modules here are functions that take a `Tx` first and touch nothing but the database, so that
`database.write(jobs.claim, 7)` may run them in a commit shared with other threads, or run them again.
"""

import sqlite3
import time
from collections import namedtuple
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar
from zlib import crc32

from sqlalchemy import Connection, NullPool, TextClause, create_engine, event, inspect, text
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from core.errors import Problem, StoreUnavailable
from core.store.group import Groups, Write

P = ParamSpec("P")
T = TypeVar("T")
MIGRATIONS = Path(__file__).parent / "migrations"
IDLE_READERS = 16
_DEADLOCK = "40P01"


@cache
def _statement(sql: str) -> TextClause:
    return text(sql)


def _storable(values: dict[str, Any]) -> dict[str, Any]:
    """PostgreSQL's text cannot hold a NUL."""
    for name, value in values.items():
        if type(value) is str and "\0" in value:
            values[name] = value.replace("\0", "")
    return values


def _row_type(description: Any) -> Any:
    return namedtuple("Row", [column[0] for column in description], rename=True)


_row_makers: dict[str, Callable[[Any], Any]] = {}  # by statement


class Tx:
    """SQL that both databases accept, with `:named` parameters. Rows are named tuples."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # SQLite's driver takes this SQL as it is, and runs it faster than SQLAlchemy can pass it on.
        driver = connection.connection.driver_connection
        self.sqlite = driver if isinstance(driver, sqlite3.Connection) else None
        self.for_update = "" if self.sqlite else "FOR UPDATE"  # on SQLite all writers take turns anyway

    def run(self, sql: str, /, **values: Any) -> int:
        """Returns the number of rows changed."""
        if self.sqlite:
            return self.sqlite.execute(sql, _storable(values)).rowcount
        return self.connection.execute(_statement(sql), _storable(values)).rowcount

    def many(self, sql: str, rows: list[dict[str, Any]]) -> None:
        if rows and self.sqlite:
            self.sqlite.executemany(sql, map(_storable, rows))
        elif rows:
            self.connection.execute(_statement(sql), [_storable(row) for row in rows])

    def all(self, sql: str, /, **values: Any) -> list[Any]:
        return self._rows(sql, values)

    def one(self, sql: str, /, **values: Any) -> Any:
        """The first row, or None."""
        rows = self._rows(sql, values)
        return rows[0] if rows else None

    def value(self, sql: str, /, **values: Any) -> Any:
        rows = self._rows(sql, values)
        return rows[0][0] if rows else None

    def take_turns(self, name: str) -> None:
        """Wait for any other transaction that has given this name. On SQLite all writers take turns anyway."""
        if not self.sqlite:
            self.run("SELECT pg_advisory_xact_lock(:lock)", lock=crc32(f"countersign {name}".encode()))

    def _rows(self, sql: str, values: dict[str, Any]) -> list[Any]:
        if not self.sqlite:
            return list(self.connection.execute(_statement(sql), _storable(values)).all())
        cursor = self.sqlite.execute(sql, _storable(values))
        if not (rows := cursor.fetchall()):
            return rows
        if (make := _row_makers.get(sql)) is None:
            make = _row_makers[sql] = partial(tuple.__new__, _row_type(cursor.description))
        return list(map(make, rows))


class Database:
    def __init__(self, url: str) -> None:
        self.embedded = url.startswith("sqlite")
        if self.embedded:
            self.engine = create_engine(
                url, isolation_level="AUTOCOMMIT", poolclass=NullPool, hide_parameters=True,
                connect_args={"timeout": 8, "cached_statements": 256, "check_same_thread": False},
            )  # fmt: skip
            event.listen(self.engine, "connect", _make_durable)
        else:
            self.engine = create_engine(
                url, pool_size=8, max_overflow=4, pool_timeout=8, pool_pre_ping=True, hide_parameters=True,
                connect_args={"connect_timeout": 4, "tcp_user_timeout": 8000},
            )  # fmt: skip
            event.listen(self.engine, "connect", _limit_idling)
        self._groups = Groups(self._commit)
        # SQLite's connections are kept here, since taking one from SQLAlchemy's pool costs more than a statement.
        # The writer has its own, whose cache of pages no other connection's commit can outdate.
        self._readers: list[Tx] = []
        self._writers: list[Tx] = []

    def read(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            if not self.embedded:
                with self.engine.connect() as connection:
                    return work(Tx(connection), *args, **kwargs)
            tx = self._borrow(self._readers)
            try:
                return work(tx, *args, **kwargs)
            finally:
                if len(self._readers) < IDLE_READERS:
                    self._readers.append(tx)
                else:
                    tx.connection.close()
        except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
            raise _translate(error) from error

    def write(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` atomically, and return once it is on disk."""
        commit = self._groups.join if self.embedded else self._write_alone
        try:
            result: T = commit(partial(work, **kwargs) if kwargs else work, args)
            return result
        except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
            raise _translate(error) from error

    def close(self) -> None:
        """Let go of the idle connections. Further use opens new ones."""
        for idle in (self._readers, self._writers):
            with suppress(IndexError):
                while True:
                    idle.pop().connection.close()
        self.engine.dispose()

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
            self.close()  # Alembic leaves the writer's connection in a transaction of SQLAlchemy's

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

    def _borrow(self, idle: list[Tx]) -> Tx:
        try:
            return idle.pop()
        except IndexError:
            return Tx(self.engine.connect())

    def _write_alone(self, work: Callable[..., Any], arguments: tuple[Any, ...], tries: int = 3) -> Any:
        """Rows are locked in the order: own job, run, the rest. Only a step on others' jobs, such as a cancel, can
        deadlock. PostgreSQL then rolls one side back, and that side runs again."""
        try:
            with self.engine.begin() as connection:
                return work(Tx(connection), *arguments)
        except DBAPIError as error:
            if tries == 1 or getattr(error.orig, "sqlstate", None) != _DEADLOCK:
                raise
        return self._write_alone(work, arguments, tries - 1)

    def _commit(self, group: list[Write]) -> None:
        while left := [write for write in group if write.error is None]:
            current = None
            try:
                tx = self._borrow(self._writers)
                assert tx.sqlite is not None
                try:
                    tx.sqlite.execute("BEGIN IMMEDIATE")
                    for current in left:
                        current.result = current.work(tx, *current.arguments)
                    current = None
                    tx.sqlite.execute("COMMIT")
                    return
                finally:
                    tx.sqlite.rollback()
                    self._writers.append(tx)
            except Exception as error:
                # One write's failure is its own: the others run again without it.
                for failed in [current] if current else left:
                    failed.error = error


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
    connection.execute("PRAGMA wal_autocheckpoint=4000")  # pages. Most change many times, and are then copied once.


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
