"""One connection to a SQLite file or a PostgreSQL server, with durable transactions."""

import functools
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from sortes.core import files
from sortes.core.errors import InputError, SortesError, import_extra
from sortes.live.errors import StoreError
from sortes.live.storage import forks

NEAR_ONE_DISCOUNT = 60
"""Seconds to wait for another writer."""
_FILE_SETTINGS = (
    f"PRAGMA busy_timeout = {1000 * NEAR_ONE_DISCOUNT}",
    "PRAGMA synchronous = FULL",
    "PRAGMA fullfsync = ON",
)
_SERVER_SETTINGS = (
    f"SET lock_timeout = '{NEAR_ONE_DISCOUNT}s'",
    # A writer that freezes must not hold the others up for ever.
    f"SET idle_in_transaction_session_timeout = '{2 * NEAR_ONE_DISCOUNT}s'",
    # A plan made while the log was short would otherwise go on reading all of it.
    "SET enable_seqscan = off",
    "SET jit = off",
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'",
)


class Database:
    """Connects when first used, and again after a failure. Hold `lock` while using it.

    Statements are SQL with `:name` parameters. They go straight to the driver, since
    SQLAlchemy's execution would cost more than the rest of a decision.
    """

    def __init__(self, location: files.PathLike, *, create: bool = False) -> None:
        self.postgres = isinstance(location, str) and "://" in location
        url = _server_url(str(location)) if self.postgres else _file_url(location, create)
        self.name = url.set(query={}).render_as_string() if self.postgres else os.fspath(location)
        self.lock = threading.RLock()
        self._engine = sa.create_engine(
            url,
            poolclass=sa.NullPool,
            isolation_level="AUTOCOMMIT",
            paramstyle="pyformat" if self.postgres else "named",
            connect_args={} if self.postgres else {"check_same_thread": False},
        )
        # SQLite's own message may quote damaged text.
        self._failures = self._engine.dialect.loaded_dbapi.Error, sa.exc.DBAPIError, UnicodeError
        self._native = functools.cache(lambda sql: str(sa.text(sql).compile(self._engine)))
        self._connection: sa.Connection | None = None
        self._cursor: Any = None
        self._writing = False
        forks.close_before_each_fork(self)

    def run(self, sql: str, **values: Any) -> list[Any]:
        """Run one statement, and return its rows."""
        # Outside a transaction a second try is harmless, and gets past a server's restart.
        may_retry = self.postgres and self._connection is not None and not self._writing
        try:
            self.connect()
            self._cursor.execute(self._native(sql), values)
            return self._cursor.fetchall() if self._cursor.description else []
        except self._failures as error:
            failure = self._fail(error)
            if may_retry:
                return self.run(sql, **values)
            raise failure from error

    def run_many(self, sql: str, rows: Sequence[Mapping[str, Any]]) -> None:
        try:
            self.connect()
            self._cursor.executemany(self._native(sql), rows)
        except self._failures as error:
            raise self._fail(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything inside is on disk when the block ends, or none of it is."""
        try:
            self.run("BEGIN ISOLATION LEVEL READ COMMITTED" if self.postgres else "BEGIN IMMEDIATE")
            self._writing = True
            yield
            self.connect()
            self._cursor.connection.commit()
        except self._failures as error:
            raise self._fail(error) from error
        except BaseException:
            if self._connection is not None:
                try:
                    self._cursor.connection.rollback()
                except self._failures:
                    self.close()
            raise
        finally:
            self._writing = False

    def connect(self) -> sa.Connection:
        if self._connection is None:
            if self._writing:
                raise StoreError(f"{self.name}: the transaction has already failed")
            self._connection = self._engine.connect()
            self._cursor = self._connection.connection.cursor()
            for setting in _SERVER_SETTINGS if self.postgres else _FILE_SETTINGS:
                self._cursor.execute(setting)
        return self._connection

    def is_kept_in(self, path: Path) -> bool:
        """Whether `path` is the SQLite file, or one of the two that hold its latest writes."""
        ours = (f"{self._engine.url.database}{suffix}" for suffix in ("", "-wal", "-shm"))
        return path.resolve().as_uri() in ours

    def close(self) -> None:
        connection, self._connection, self._cursor = self._connection, None, None
        if connection is not None:
            with suppress(*self._failures):
                connection.invalidate()

    @contextmanager
    def closing_on_failure(self) -> Iterator[Self]:
        try:
            yield self
        except BaseException:
            self.close()
            raise

    def _fail(self, error: BaseException) -> SortesError:
        self.close()
        cause = getattr(error, "orig", error)
        wrong_file = getattr(cause, "sqlite_errorname", None) == "SQLITE_NOTADB"
        first_line = str(cause).partition("\n")[0]
        return (InputError if wrong_file else StoreError)(f"{self.name}: {first_line}")


def _file_url(location: files.PathLike, create: bool) -> sa.URL:
    path = files.writable(location) if create else files.existing(location)
    query = {"uri": "true", "mode": "rwc" if create else "rw"}
    return sa.URL.create("sqlite", database=path.resolve().as_uri(), query=query)


def _server_url(location: str) -> sa.URL:
    # The URL may hold a password, so no message repeats it.
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("write a database URL as postgresql://USER@HOST:PORT/DATABASE") from None
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError(
            f"a store is the path of a SQLite file or a postgresql:// URL, not {url.drivername}://"
        )
    import_extra("psycopg", "postgres")
    query = {
        "connect_timeout": "10",
        "tcp_user_timeout": str(2000 * NEAR_ONE_DISCOUNT),
        **url.query,
    }
    return url.set(drivername="postgresql+psycopg", query=query)
