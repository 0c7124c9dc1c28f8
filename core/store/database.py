"""Transactions on SQLite or PostgreSQL, through SQLAlchemy.

The other modules here are functions that take a `Tx` first and touch nothing but the database, so that
`database.write(jobs.claim, 7, "quick")` may run them in a commit shared with other threads, or run them again.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar
from zlib import crc32

from sqlalchemy import Connection, CursorResult, Engine, TextClause, create_engine, inspect, text
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, OperationalError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from core.errors import Problem, StoreUnavailable
from core.store.shared_commits import SharedCommits

P = ParamSpec("P")
T = TypeVar("T")
MIGRATIONS = Path(__file__).parent / "migrations"
_DEADLOCK = "40P01"  # PostgreSQL's error code
_DEADLOCK_TRIES = 3

# The first statement of each transaction that writes.
_START_WRITING = {
    # A transaction that has already read cannot wait for the write lock, so it is taken at once.
    "sqlite": "BEGIN IMMEDIATE",
    # A process that freezes must not keep its locks from the others. This is set for each transaction, because behind
    # PgBouncer the next one may get another session.
    "postgresql": "SET LOCAL idle_in_transaction_session_timeout = '10s'",
}


class Tx:
    """Runs SQL that both databases accept, with `:named` parameters. Rows are like named tuples."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # On SQLite all writers take turns anyway, so it has no other locks.
        self._has_locks = connection.dialect.name == "postgresql"
        self.for_update = "FOR UPDATE" if self._has_locks else ""

    def run(self, sql: str, /, **values: Any) -> int:
        """Returns the number of rows changed."""
        return self._execute(sql, values).rowcount

    def many(self, sql: str, rows: list[dict[str, Any]]) -> None:
        """Run the statement once for each of `rows`."""
        if rows:
            self.connection.execute(_statement(sql), [_storable(row) for row in rows])

    def all(self, sql: str, /, **values: Any) -> list[Any]:
        return list(self._execute(sql, values).all())

    def one(self, sql: str, /, **values: Any) -> Any:
        """The first row, or None."""
        return self._execute(sql, values).first()

    def value(self, sql: str, /, **values: Any) -> Any:
        """The first column of the first row, or None."""
        return self._execute(sql, values).scalar()

    def take_turns(self, name: str) -> None:
        """Wait until every other transaction that has given this name has ended."""
        if self._has_locks:
            self.run("SELECT pg_advisory_xact_lock(:lock)", lock=crc32(f"countersign {name}".encode()))

    def _execute(self, sql: str, values: dict[str, Any]) -> CursorResult[Any]:
        return self.connection.execute(_statement(sql), _storable(values))


class Database:
    def __init__(self, url: str) -> None:
        self.embedded = url.startswith("sqlite")
        self._write: Callable[[Callable[[Tx], Any]], Any]
        if self.embedded:
            self.engine = _sqlite_engine(url)
            self._reader = self.engine
            self._write = SharedCommits(self._transaction).write
        else:
            self.engine = _postgresql_engine(url)
            self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")
            self._write = self._write_alone

    def read(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Each statement of `work` sees what was committed when that statement began."""
        try:
            with self._connect(self._reader) as connection:
                return work(Tx(connection), *args, **kwargs)
        except (DBAPIError, PoolTimeout) as error:
            raise _translate(error) from error

    def write(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` atomically, and return once it is on disk."""
        try:
            result: T = self._write(lambda tx: work(tx, *args, **kwargs))
        except (DBAPIError, PoolTimeout) as error:
            raise _translate(error) from error
        return result

    def close(self) -> None:
        """Let go of the idle connections. Further use opens new ones."""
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

    def _upgrade(self, tx: Tx) -> None:
        from alembic import command, config  # slow to import, and rarely needed

        if not self.embedded:
            tx.run("SET LOCAL idle_in_transaction_session_timeout = 0")  # Alembic loads its scripts in between
        tx.take_turns("migration")
        settings = config.Config(attributes={"connection": tx.connection})
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")

    @contextmanager
    def _connect(self, engine: Engine) -> Iterator[Connection]:
        with engine.connect() as connection:
            if self.embedded and "configured" not in connection.info:
                _configure_sqlite(connection)
                connection.info["configured"] = True
            yield connection

    @contextmanager
    def _transaction(self) -> Iterator[Tx]:
        with self._connect(self.engine) as connection, connection.begin():
            tx = Tx(connection)
            tx.run(_START_WRITING[self.engine.name])
            yield tx

    def _write_alone(self, work: Callable[[Tx], T], tries: int = _DEADLOCK_TRIES) -> T:
        """PostgreSQL ends a deadlock by rolling one side back, and that side runs again.

        Deadlocks are rare, since a job locks its own row first, then its run's, then any others. Only a step that
        changes other jobs, such as a cancel, departs from that order.
        """
        try:
            with self._transaction() as tx:
                return work(tx)
        except DBAPIError as error:
            if tries == 1 or getattr(error.orig, "sqlstate", None) != _DEADLOCK:
                raise
        return self._write_alone(work, tries - 1)


def _sqlite_engine(url: str) -> Engine:
    return create_engine(
        url,
        pool_size=16,
        max_overflow=-1,  # no limit
        pool_use_lifo=True,  # the connection that was used last has the most pages cached
        hide_parameters=True,
        connect_args={"timeout": 8, "cached_statements": 256},
    )


def _configure_sqlite(connection: Connection) -> None:
    _use_write_ahead_log(connection)
    connection.execute(text("PRAGMA synchronous = FULL"))
    connection.execute(text("PRAGMA secure_delete = ON"))  # deleted text is overwritten in the file
    # In pages. Most change many times between two checkpoints, and are then copied only once.
    connection.execute(text("PRAGMA wal_autocheckpoint = 4000"))
    connection.commit()


def _use_write_ahead_log(connection: Connection) -> None:
    """SQLite does not wait for this lock: of several processes that open a new file at once, it refuses all but one."""
    deadline = time.monotonic() + 2
    while True:
        try:
            connection.execute(text("PRAGMA journal_mode = WAL")).close()
            return
        except OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not busy or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _postgresql_engine(url: str) -> Engine:
    return create_engine(
        url,
        pool_size=8,
        max_overflow=4,
        pool_timeout=8,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={
            "connect_timeout": 4,
            "tcp_user_timeout": 8000,
            "prepare_threshold": None,  # a prepared statement belongs to a session, which PgBouncer may swap
        },
    )


@lru_cache(maxsize=1024)
def _statement(sql: str) -> TextClause:
    return text(sql)


def _storable(values: dict[str, Any]) -> dict[str, Any]:
    """PostgreSQL's text cannot hold a NUL."""
    return {name: value.replace("\0", "") if isinstance(value, str) else value for name, value in values.items()}


def _revision(tx: Tx) -> str | None:
    if not inspect(tx.connection).has_table("alembic_version"):
        return None
    revision: str | None = tx.value("SELECT version_num FROM alembic_version")
    return revision


def _translate(error: Exception) -> Exception:
    if isinstance(error, IntegrityError | ProgrammingError | DataError):
        return RuntimeError(f"A statement is wrong: {error}")
    cause = str(getattr(error, "orig", error))
    return StoreUnavailable(f"The database failed: {cause.splitlines()[0]}")
