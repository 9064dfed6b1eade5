"""A store in a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sortes.core import files
from sortes.core.errors import InputError, SortesError
from sortes.live.errors import BusyError, StoreError
from sortes.live.storage.database import LOCK_TIMEOUT, RETRY_PAUSE, Database, LockedRow, until_free

OLDEST_VERSION = (3, 25)
"""The first that can rename a column, which a migration does."""
# A writer holds the shared connection for this many seconds at a time while it waits.
_ONE_TRY = 0.02
_SETTINGS = ("PRAGMA synchronous = FULL", "PRAGMA fullfsync = ON")


class SQLite(Database):
    DIALECT = "sqlite"
    # SQLite's own message may quote damaged text.
    _FAILURES = (sqlite3.Error, UnicodeError)

    def __init__(self, location: files.PathLike, *, create: bool) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise StoreError(
                f"a store needs SQLite {'.'.join(map(str, OLDEST_VERSION))} or newer, "
                f"and this Python has {sqlite3.sqlite_version}"
            )
        path = (files.writable(location) if create else files.existing(location)).resolve()
        self._path, self._uri, self._may_create = str(path), path.as_uri(), create
        self._inode: int | None = None
        super().__init__(os.fspath(location))

    def has_table(self, name: str) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = :name", name=name))

    @contextmanager
    def migration(self) -> Iterator[None]:
        # Readers then never wait for a writer. The mode stays with the file.
        self.run("PRAGMA journal_mode = WAL")
        with self.transaction():
            yield

    def scrub(self) -> None:
        # Only rewriting the file is sure to clear the copies that splitting a page leaves behind.
        self.run("VACUUM")
        until_free(self._empty_write_ahead_log)

    def is_kept_in(self, path: Path) -> bool:
        return str(path.resolve()) in (self._path + suffix for suffix in ("", "-wal", "-shm"))

    def _empty_write_ahead_log(self) -> None:
        ((busy, _, _),) = self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise BusyError(
                f"{self.name}: the rows are changed, but a reader keeps their old values in the "
                "file; try again when it has finished"
            )

    def _connect(self) -> sqlite3.Cursor:
        uri = f"{self._uri}?mode={'rwc' if self._may_create else 'rw'}"
        connection = sqlite3.connect(
            uri, _ONE_TRY, isolation_level=None, check_same_thread=False, uri=True
        )
        self._may_create, self._inode = False, self._inode_now()
        try:
            for setting in _SETTINGS:
                connection.execute(setting)
        except BaseException:
            connection.close()
            raise
        return connection.cursor()

    def _inode_now(self) -> int | None:
        try:
            return os.stat(self._path).st_ino  # noqa: PTH116 (Path.stat is slower)
        except OSError:
            return None

    def _follow_the_path(self) -> None:
        """A backup may have been moved into the file's place; the old file would lose writes."""
        if self._cursor is not None and self._inode != self._inode_now():
            self.close()

    def _native(self, sql: str) -> str:
        return sql

    def _execute(self, sql: str, values: Mapping[str, Any]) -> list[Any]:
        if not self._writing:
            self._follow_the_path()
        deadline = None
        while True:
            try:
                rows: list[Any] = (self._cursor or self.cursor()).execute(sql, values).fetchall()
                return rows
            except sqlite3.OperationalError as error:
                deadline = deadline or time.monotonic() + LOCK_TIMEOUT
                if self._error_class(error) is not BusyError or time.monotonic() > deadline:
                    raise
            time.sleep(RETRY_PAUSE)

    def _begin(self, row: LockedRow | None) -> list[Any]:
        self._follow_the_path()
        cursor = self.cursor().execute("BEGIN IMMEDIATE")  # This locks the whole file.
        return [] if row is None else cursor.execute(row.query, {"name": row.name}).fetchall()

    def _lock_key(self, row: LockedRow | None) -> Hashable:
        return self._path

    def _error_class(self, error: Exception) -> type[SortesError]:
        code = getattr(error, "sqlite_errorname", None) or ""
        if code.startswith("SQLITE_BUSY"):
            return BusyError
        return InputError if code == "SQLITE_NOTADB" else StoreError
