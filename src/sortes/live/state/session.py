"""Keeping a replica true to its store, through other writers, failures and restored backups."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sortes.core.errors import PARSE_ERRORS, InputError, SortesError
from sortes.live import validation
from sortes.live.errors import StoreError
from sortes.live.state.replica import Clock, Replica
from sortes.live.storage.database import LOCK_TIMEOUT, Database
from sortes.live.storage.rows import Head
from sortes.live.storage.store import Store


class Session:
    """Before each use the replica is held against the store's head, and read anew if need be."""

    def __init__(self, database: Database, name: str, clock: Clock = time.time) -> None:
        self.store = Store(database, validation.experiment_name(name))
        self.store.head()  # Raises if there is no such experiment.
        self._database, self._clock = database, validation.clock(clock)
        self._replica: Replica | None = None
        self._writer: int | None = None
        """The thread that is inside a transaction."""
        self._head_before = Head()
        self._must_scrub = False

    @contextmanager
    def reading(self) -> Iterator[Replica]:
        with self._database.lock:
            joined = self._writer is not None
            replica = self._joined() if joined else self._current()
            try:
                yield replica
            except BaseException as error:
                self._distrust_after(error)
                raise
        if not joined:
            self._save_snapshot_if_due()

    def writing(self, timeout: float = LOCK_TIMEOUT) -> "_Writing":
        """A transaction of its own, or a part of the one that this thread has open."""
        return _Writing(self, timeout, self._writer == threading.get_ident())

    def prepare_model(self) -> None:
        """Learning a contextual model anew takes seconds, for which no other writer need wait."""
        if self._writer != threading.get_ident():
            with self.reading() as replica:
                job = replica.relearning()
            if job is not None:
                job()

    def scrub_after_commit(self) -> None:
        self._must_scrub = True

    def _begin(self, timeout: float) -> Replica:
        if self._replica is None:
            # Reading a long log need not hold up the other writers.
            with self._database.lock:
                self._current()
        found = self._database.begin(self.store.row, timeout)
        try:
            replica = self._current(self.store.head_from(found))
        except BaseException:
            self._database.finish(commit=False)
            raise
        self._writer, self._head_before = threading.get_ident(), replica.head
        self._must_scrub = False
        return replica

    def _finish(self, *, commit: bool) -> None:
        """After a rollback the replica is ahead of the store, which its next use will notice."""
        self._writer, must_scrub, is_whole = None, self._must_scrub, False
        try:
            if commit and (head := self._joined().head) != self._head_before:
                self.store.advance(head)
            is_whole = commit
        finally:
            self._database.finish(commit=is_whole)
        if commit:
            if must_scrub:
                self._database.scrub()
            self._save_snapshot_if_due()

    def _distrust_after(self, error: BaseException) -> None:
        # A refusal comes before any write, so the replica and the transaction can go on.
        if not isinstance(error, InputError):
            self._replica = None

    def _joined(self) -> Replica:
        if self._replica is None:
            raise StoreError("an earlier call in this transaction failed, so nothing was stored")
        return self._replica

    def _current(self, head: Head | None = None) -> Replica:
        """The replica, caught up; failing that the snapshot, and failing that the whole log."""
        head, replica = head or self.store.head(), self._replica
        if replica is not None and replica.head == head:
            return replica
        self._replica = None
        self._replica = self._caught_up(replica, head) or self._read_anew()
        return self._replica

    def _read_anew(self) -> Replica:
        # The snapshot is read before the head, so that it cannot be ahead of it.
        text, head, saved = self.store.snapshot(), self.store.head(), None
        with suppress(*PARSE_ERRORS):
            saved = Replica.from_snapshot(self.store, self._clock, text or "")
        try:
            return self._caught_up(saved, head) or Replica.from_log(self.store, self._clock, head)
        except InputError:
            raise
        except PARSE_ERRORS as error:
            raise self.store.damaged("log", error) from error

    @staticmethod
    def _caught_up(replica: Replica | None, head: Head) -> Replica | None:
        with suppress(*PARSE_ERRORS):
            if replica is not None and replica.catch_up(head):
                return replica
        return None

    def _save_snapshot_if_due(self) -> None:
        """After the commit and without waiting, so that it neither fails nor holds up the call."""
        replica = self._replica
        if replica is not None and replica.snapshot_is_due:
            replica.plan_snapshot()
            with suppress(SortesError), self._database.transaction(self.store.row, timeout=0):
                self._current().save_snapshot()


class _Writing:
    """A class, since context managers made from generators would cost a tenth of a decision."""

    __slots__ = ("_joined", "_session", "_timeout")

    def __init__(self, session: Session, timeout: float, joined: bool) -> None:
        self._session, self._timeout, self._joined = session, timeout, joined

    def __enter__(self) -> Replica:
        return self._session._joined() if self._joined else self._session._begin(self._timeout)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            self._session._distrust_after(error)
        if not self._joined:
            self._session._finish(commit=error is None)
