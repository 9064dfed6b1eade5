"""Opening a database at this release's schema. The tables are defined in migrations/."""

import threading
from contextlib import closing
from pathlib import Path

from sortes.core import files
from sortes.core.errors import InputError, import_extra
from sortes.live.errors import StoreError
from sortes.live.storage.database import Database
from sortes.live.storage.sqlite import SQLite

VERSION = 3
"""The number of the last migration."""
VERSION_TABLE = "sortes_version"
# Alembic keeps the running migration in a global.
_one_at_a_time = threading.Lock()


def open_database(location: files.PathLike, *, create: bool = False) -> Database:
    """Connect, and migrate an older store. Without `create`, there must be a store already."""
    with database_at(location, create=create).closing_on_failure() as database:
        found = _stored_version(database)
        if found is None and not create:
            raise InputError(f"{database.name} holds no Sortes experiments")
        if found is not None:
            files.check_version(database.name, found, VERSION)
        if found != VERSION:
            migrate(database)
    return database


def database_at(location: files.PathLike, *, create: bool = False) -> Database:
    if not (isinstance(location, str) and "://" in location):
        return SQLite(location, create=create)
    scheme = location.partition("://")[0]
    if scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise InputError(
            f"a store is the path of a SQLite file or a postgresql:// URL, not {scheme:.40}://"
        )
    import_extra("psycopg", "postgres")
    from sortes.live.storage.postgres import Postgres

    return Postgres(location)


def migrate(database: Database, version: int = VERSION) -> None:
    """All the steps are one transaction, so a failure leaves the store as it was."""
    import sqlalchemy as sa
    from alembic import command, config

    settings = config.Config()
    folder = Path(__file__).with_name("migrations")
    settings.set_main_option("script_location", str(folder).replace("%", "%%"))
    engine = sa.create_engine(
        f"{database.DIALECT}://",
        creator=lambda: database.cursor().connection,
        poolclass=sa.NullPool,
        isolation_level="AUTOCOMMIT",
    )
    try:
        with _one_at_a_time, closing(database), engine.connect() as connection:
            settings.attributes["connection"] = connection
            with connection.begin(), database.migration():
                command.upgrade(settings, str(version))
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise StoreError(f"{database.name} could not be migrated: {cause}") from error


def _stored_version(database: Database) -> int | None:
    if not database.has_table(VERSION_TABLE):
        return None
    rows = database.run(f"SELECT CAST(version_num AS INTEGER) FROM {VERSION_TABLE}")
    return rows[0][0] if rows else 0
