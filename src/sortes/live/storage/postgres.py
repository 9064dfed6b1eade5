"""A store on a PostgreSQL server.

Nothing here outlasts a transaction, neither a setting nor a prepared statement, so a pooler such
as PgBouncer may hand the server's connection to another client between any two.
"""

import functools
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import psycopg
from psycopg import conninfo, pq, sql

from sortes.core.errors import InputError, SortesError, short_repr
from sortes.live.errors import BusyError, StoreError, UnreachableError
from sortes.live.storage.database import LOCK_TIMEOUT, Database, LockedRow

T = TypeVar("T")

_DEFAULTS = {"connect_timeout": "10", "tcp_user_timeout": f"{2000 * LOCK_TIMEOUT:.0f}"}
_NUMBERS = frozenset({int, float, type(None)})
_MIGRATION_LOCK = int.from_bytes(b"sortes")
# A writer holds the shared connection for only the first of these lock timeouts while it waits.
# One that freezes is cut off, and no default of the server's may make a commit less durable.
_BEGIN = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '{2 * LOCK_TIMEOUT:.0f}s';
    SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off';
    SET LOCAL lock_timeout = '100ms';
    {{}};
    SET LOCAL lock_timeout = '{LOCK_TIMEOUT:.0f}s'
"""
_STATEMENTS_BEFORE_THE_LOCK = _BEGIN.partition("{}")[0].count(";")


class Postgres(Database):
    DIALECT = "postgresql+psycopg"
    _FAILURES = (psycopg.Error, UnicodeError)

    def __init__(self, url: str) -> None:
        settings = _parsed(url)
        self._settings = conninfo.make_conninfo(**_DEFAULTS | settings)
        address = url.partition("://")[2].partition("?")[0].rpartition("@")[2]
        user = f"{settings['user']}@" if "user" in settings else ""
        super().__init__(f"postgresql://{user}{address}")
        self._unsent: list[str] = []

    def run_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """A write of numbers alone is spelled out, and waits to share a round trip with others."""
        if len(rows) == 1 and _NUMBERS.issuperset(map(type, rows[0])):
            values = ("NULL" if value is None else repr(value) for value in rows[0])
            self._unsent.append(self._native(sql) % tuple(values))
        else:
            self._flush()
            super().run_many(sql, rows)

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        if len(rows) == 1:
            return super().insert(table, rows)
        self._flush()
        try:
            with self.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        except self._FAILURES as error:
            raise self._fail(error) from error
        return None

    def has_table(self, name: str) -> bool:
        return bool(self.run("SELECT 1 WHERE to_regclass(:name) IS NOT NULL", name=name))

    @contextmanager
    def migration(self) -> Iterator[None]:
        with self.transaction():
            self.run(f"SELECT 1 FROM pg_advisory_xact_lock({_MIGRATION_LOCK})")
            yield

    def scrub(self) -> None:
        """The server's own vacuum does that."""

    def is_kept_in(self, path: Path) -> bool:
        return False

    def _connect(self) -> psycopg.Cursor[Any]:
        connect = functools.partial(
            psycopg.connect, self._settings, autocommit=True, prepare_threshold=None
        )
        try:
            connection = connect()
            if connection.info.encoding == "ascii":
                # A SQL_ASCII database keeps whatever bytes it is given, and would send bytes back.
                connection.close()
                connection = connect(client_encoding="utf8")
        except psycopg.OperationalError as error:
            if pq.PGconn.ping(self._settings.encode()) in (pq.Ping.REJECT, pq.Ping.NO_RESPONSE):
                raise UnreachableError(*self._fail(error).args) from error
            raise
        # As text, a float would be rounded to the server's `extra_float_digits`.
        return connection.cursor(binary=True)

    def _native(self, sql: str) -> str:
        return _with_driver_marks(sql)

    def _execute(self, sql: str, values: Mapping[str, Any]) -> list[Any]:
        if sql == "COMMIT":
            self._unsent.append(sql)
            self._flush()
            return []
        self._flush()
        cursor = self._reconnecting(lambda: self.cursor().execute(self._native(sql), values))
        return cursor.fetchall() if cursor.rownumber is not None else []

    def _flush(self) -> None:
        statements, self._unsent = self._unsent, []
        # Those of a transaction that was rolled back are dropped.
        if statements and self._writing:
            try:
                self.cursor().execute(";".join(statements), binary=False)
            except self._FAILURES as error:
                raise self._fail(error) from error

    def _begin(self, row: LockedRow | None) -> list[Any]:
        self._unsent = []
        cursor = self._reconnecting(lambda: self.cursor().execute(_begin_with(row), binary=False))
        for _ in range(_STATEMENTS_BEFORE_THE_LOCK):
            cursor.nextset()
        found: list[Any] = cursor.fetchall()
        return found

    def _reconnecting(self, call: Callable[[], T]) -> T:
        """Outside a transaction a second try is harmless, and gets past a server's restart."""
        cursor = self._cursor
        try:
            return call()
        except UnicodeEncodeError as error:
            # Nothing was sent, so the transaction can go on.
            raise InputError(
                f"the database's encoding, {error.encoding}, cannot hold {short_repr(error.object)}"
            ) from None
        except psycopg.Error:
            if self._writing or cursor is None or not cursor.connection.closed:
                raise
        self.close()
        return call()

    def _lock_key(self, row: LockedRow | None) -> Hashable:
        return self._settings, row

    def _error_class(self, error: Exception) -> type[SortesError]:
        return BusyError if isinstance(error, psycopg.errors.LockNotAvailable) else StoreError


@functools.lru_cache(64)
def _with_driver_marks(statement: str) -> str:
    return re.sub(r":(\w+)", r"%(\1)s", statement).replace("?", "%s")


@functools.lru_cache(256)
def _begin_with(row: LockedRow | None) -> str:
    """All in one round trip. Such a string of statements can have no parameters."""
    if row is None:
        return _BEGIN.format("SELECT 1")
    name = sql.Literal(row.name).as_string()
    return _BEGIN.format(f"{row.query.replace(':name', name)} FOR UPDATE")


def _parsed(url: str) -> dict[str, Any]:
    """The URL may hold a password, so no message repeats any part of it."""
    try:
        settings = conninfo.conninfo_to_dict(f"postgresql://{url.partition('://')[2]}")
    except (psycopg.Error, UnicodeError):
        settings = None
    if (
        settings is None
        # These are what a password with a bare @ or / in it turns into.
        or "@" in f"{settings.get('host')}{settings.get('dbname')}"
        or not re.fullmatch(r"[\d,]*", str(settings.get("port", "")))
    ):
        raise InputError(
            "write a database URL as postgresql://USER@HOST:PORT/DATABASE, with only libpq's "
            "parameters after it, and any @ or / in a password as %40 or %2F"
        )
    return settings
