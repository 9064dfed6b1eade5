"""Opening a database at this release's schema. The tables are defined in migrations/."""

import threading
import time
from pathlib import Path

from sortes.core import files
from sortes.core.errors import InputError
from sortes.live.errors import StoreError
from sortes.live.storage.database import Database

VERSION = 1
"""The number of the last migration."""
VERSION_TABLE = "sortes_version"
_MIGRATION_LOCK = int.from_bytes(b"sortes")
# Alembic keeps the running migration in a global.
_one_at_a_time = threading.Lock()


def open_database(location: files.PathLike, *, create: bool = False) -> Database:
    """Connect, and migrate an older store. Without `create`, there must be a store already."""
    with Database(location, create=create).closing_on_failure() as database:
        found = _stored_version(database)
        if found is None and not create:
            raise InputError(f"{database.name} holds no Sortes experiments")
        if found is not None:
            files.check_version(database.name, found, VERSION)
        if found != VERSION:
            with _one_at_a_time:
                _migrate(database)
    return database


def _stored_version(database: Database) -> int | None:
    finder = (
        "SELECT 1 WHERE to_regclass(:name) IS NOT NULL"
        if database.postgres
        else "SELECT 1 FROM sqlite_master WHERE name = :name"
    )
    if not database.run(finder, name=VERSION_TABLE):
        return None
    rows = database.run(f"SELECT CAST(version_num AS INTEGER) FROM {VERSION_TABLE}")
    return rows[0][0] if rows else 0


def _use_write_ahead_log(database: Database, tries: int = 20) -> None:
    """SQLite does not wait for the lock that this takes, and others may be creating the file."""
    try:
        database.run("PRAGMA journal_mode = WAL")
    except StoreError:
        if tries == 1:
            raise
        time.sleep(0.05)
        _use_write_ahead_log(database, tries - 1)


def _migrate(database: Database) -> None:
    from alembic import command, config

    if not database.postgres:
        _use_write_ahead_log(database)
    settings = config.Config()
    folder = Path(__file__).with_name("migrations")
    settings.set_main_option("script_location", str(folder).replace("%", "%%"))
    with database.transaction():
        if database.postgres:
            database.run("SELECT pg_advisory_xact_lock(:key)", key=_MIGRATION_LOCK)
        connection = database.connect()
        settings.attributes["connection"] = connection
        with connection.begin():
            command.upgrade(settings, str(VERSION))
