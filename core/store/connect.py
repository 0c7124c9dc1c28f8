"""Open the database that the settings name. Reading the audit trail needs no more than this."""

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
    database = Database(settings.database)
    try:
        database.migrate()
    except Unavailable as error:
        name = "DATABASE_URL" if settings.database_url else "COUNTERSIGN_HOME"
        raise bad_setting(name, f"gives no usable database. {error}", "Check it, and the disk's free space.") from error
    return database
