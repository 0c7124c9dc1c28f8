"""Open the database that the settings name. Reading the audit trail needs no more than this."""

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, ProgrammingError

from core import extras
from core.errors import Unavailable
from core.settings import Settings, bad_setting
from core.store.database import Database


def open_database(settings: Settings) -> Database:
    try:
        settings.countersign_home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        fault = f"cannot be used: {error.strerror}"
        raise bad_setting("COUNTERSIGN_HOME", fault, "Name a folder that this user can write to.") from error
    if settings.database.startswith("postgresql"):
        extras.require("cluster", "PostgreSQL")
    database = _database_at(settings.database)
    try:
        database.migrate()
    except Unavailable as error:
        name = "DATABASE_URL" if settings.database_url else "COUNTERSIGN_HOME"
        raise bad_setting(name, f"gives no usable database. {error}", "Check it, and the disk's free space.") from error
    return database


def _database_at(url: str) -> Database:
    """What the libraries say of a malformed URL can quote its password, so it is left out."""
    fix = "Write `postgresql://user:password@host/name` or `sqlite:///path/to/file.db`, or unset it."
    try:
        if _is_in_memory(url):
            raise bad_setting("DATABASE_URL", "names no file, so all would be lost when the process stops", fix)
        database = Database(url)
        _check_options(database)
    except (ArgumentError, TypeError, ValueError):
        raise bad_setting("DATABASE_URL", "has a host, a port or an option that is not valid", fix) from None
    return database


def _is_in_memory(url: str) -> bool:
    parts = make_url(url)
    if parts.get_backend_name() != "sqlite":
        return False
    return parts.database in (None, "", ":memory:", "file::memory:") or parts.query.get("mode") == "memory"


def _check_options(database: Database) -> None:
    """The driver reads them only when it connects."""
    try:
        database.engine.connect().close()
    except ProgrammingError:
        fix = "After the `?`, keep only options that libpq knows, such as `sslmode`."
        raise bad_setting("DATABASE_URL", "has an option that PostgreSQL's driver refuses", fix) from None
    except DBAPIError:
        return  # a database that does not answer is reported by the migration
