"""One connection to a database, with durable transactions. `sqlite` and `postgres` fill it in."""

import functools
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from sortes.core.errors import InputError, SortesError
from sortes.live.errors import BusyError, StoreError
from sortes.live.storage import forks

T = TypeVar("T")

LOCK_TIMEOUT = 60.0
"""Seconds to wait for another writer."""
RETRY_PAUSE = 0.002
"""Seconds between tries for the write lock, in which other threads may use the connection."""


class LockedRow(NamedTuple):
    """The row that writers take turns on: a SELECT whose one parameter is `:name`."""

    query: str
    name: str


class _HeldLocks(threading.local):
    def __init__(self) -> None:
        self.keys: set[Hashable] = set()


_this_thread = _HeldLocks()


def until_free(attempt: Callable[..., T], *arguments: Any, timeout: float = LOCK_TIMEOUT) -> T:
    """Call `attempt` again while it finds the database locked."""
    deadline = None
    while True:
        try:
            return attempt(*arguments)
        except BusyError:
            deadline = deadline or time.monotonic() + timeout
            if time.monotonic() >= deadline:
                raise
        time.sleep(RETRY_PAUSE)


@functools.cache
def _insert_statement(table: str) -> str:
    return f"INSERT INTO {table} VALUES (?{', ?' * table.count(',')})"


class Database(ABC):
    """Connects when first used, and again after a failure. Threads may share it.

    Statements are SQL with `:name` parameters, or `?` for many rows. They go straight to the
    driver, since SQLAlchemy's execution would cost more than the rest of a decision.
    """

    DIALECT: ClassVar[str]
    """SQLAlchemy's name for it, for the migrations."""
    _FAILURES: ClassVar[tuple[type[Exception], ...]]

    def __init__(self, name: str) -> None:
        self.name = name
        """For messages. It holds no password."""
        self.lock = threading.RLock()
        self._cursor: Any = None
        self._writing = False
        self._key: Hashable = None
        forks.close_before_each_fork(self)

    def run(self, sql: str, **values: Any) -> list[Any]:
        """Run one statement, and return its rows."""
        with self.lock:
            try:
                return self._execute(sql, values)
            except self._FAILURES as error:
                raise self._fail(error) from error

    def run_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Inside a transaction, run a statement for each row of values for its `?` marks."""
        try:
            cursor = self._cursor or self.cursor()
            if len(rows) == 1:
                cursor.execute(self._native(sql), rows[0])
            else:
                cursor.executemany(self._native(sql), rows)
        except self._FAILURES as error:
            raise self._fail(error) from error

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        """Inside a transaction, add rows to `table`, which lists its columns in brackets."""
        self.run_many(_insert_statement(table), rows)

    @contextmanager
    def transaction(
        self, row: LockedRow | None = None, timeout: float = LOCK_TIMEOUT
    ) -> Iterator[None]:
        """Everything inside is on disk when the block ends, or none of it is."""
        self.begin(row, timeout)
        try:
            yield
        except BaseException:
            self.finish(commit=False)
            raise
        self.finish(commit=True)

    def begin(self, row: LockedRow | None, timeout: float) -> list[Any]:
        """Lock `row`, waiting up to `timeout` seconds for it, and give what its query finds."""
        key = self._lock_key(row)
        if key in _this_thread.keys:
            raise InputError(
                f"{self.name}: this thread is inside another object's transaction, which holds "
                "the lock that this call needs; make the call after that block"
            )
        found = until_free(self._take_turn, row, timeout=timeout)
        _this_thread.keys.add(key)
        self._key, self._writing = key, True
        return found

    def finish(self, *, commit: bool) -> None:
        """End the transaction. A commit that fails is rolled back."""
        committed = False
        try:
            if commit:
                self.run("COMMIT")
                committed = True
        finally:
            if not committed:
                self._roll_back()
            _this_thread.keys.discard(self._key)
            self._writing = False
            self.lock.release()

    def cursor(self) -> Any:
        if self._cursor is None:
            if self._writing:
                raise StoreError(f"{self.name}: the transaction has already failed")
            self._cursor = self._connect()
        return self._cursor

    def close(self) -> None:
        with self.lock:
            cursor, self._cursor = self._cursor, None
            if cursor is not None:
                with suppress(*self._FAILURES):
                    cursor.connection.close()

    @contextmanager
    def closing_on_failure(self) -> Iterator[Self]:
        try:
            yield self
        except BaseException:
            self.close()
            raise

    def _take_turn(self, row: LockedRow | None) -> list[Any]:
        """One short try to begin. `lock` stays held only if it succeeds."""
        self.lock.acquire()
        try:
            try:
                return self._begin(row)
            except self._FAILURES as error:
                raise self._fail(error) from error
        except BaseException:
            self._roll_back()
            self.lock.release()
            raise

    def _roll_back(self) -> None:
        if self._cursor is not None:
            try:
                self._cursor.connection.rollback()
            except self._FAILURES:
                self.close()

    def _fail(self, error: Exception) -> SortesError:
        first_line = str(error).partition("\n")[0]
        failure = self._error_class(error)(f"{self.name}: {first_line}")
        if self._writing or not isinstance(failure, BusyError):
            self.close()
        return failure

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def migration(self) -> AbstractContextManager[None]:
        """A transaction in which nobody else migrates."""

    @abstractmethod
    def scrub(self) -> None:
        """Clear the bytes of deleted values out of the database's files, where a client can."""

    @abstractmethod
    def is_kept_in(self, path: Path) -> bool:
        """Whether `path` is one of the database's own files."""

    @abstractmethod
    def _connect(self) -> Any:
        """The cursor of a new connection, in autocommit mode."""

    @abstractmethod
    def _native(self, sql: str) -> str:
        """`sql` with the driver's own marks for parameters."""

    @abstractmethod
    def _execute(self, sql: str, values: Mapping[str, Any]) -> list[Any]: ...

    @abstractmethod
    def _begin(self, row: LockedRow | None) -> list[Any]:
        """Begin, and take the write lock within a fraction of a second or fail."""

    @abstractmethod
    def _lock_key(self, row: LockedRow | None) -> Hashable:
        """Two transactions with one key wait for each other."""

    @abstractmethod
    def _error_class(self, error: Exception) -> type[SortesError]: ...
