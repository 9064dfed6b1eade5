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
        self._must_scrub = False

    @contextmanager
    def reading(self) -> Iterator[Replica]:
        with self._database.lock:
            joined = self._writer is not None
            with self._guarded(self._joined() if joined else self._current()) as replica:
                yield replica
        if not joined:
            self._save_snapshot_if_due()

    @contextmanager
    def writing(self, timeout: float = LOCK_TIMEOUT) -> Iterator[Replica]:
        """A transaction of its own, or a part of the one that this thread has open."""
        if self._writer == threading.get_ident():
            with self._guarded(self._joined()) as replica:
                yield replica
            return
        if self._replica is None:
            # Reading a long log need not hold up the other writers.
            with self._database.lock:
                self._current()
        with self._database.transaction(self.store.name, timeout):
            replica = self._current()
            head, self._writer, self._must_scrub = replica.head, threading.get_ident(), False
            try:
                with self._guarded(replica):
                    yield replica
                if self._joined().head != head:
                    self.store.advance(replica.head)
                must_scrub = self._must_scrub
            finally:
                self._writer = None
        if must_scrub:
            self._database.scrub()
        self._save_snapshot_if_due()

    def scrub_after_commit(self) -> None:
        self._must_scrub = True

    @contextmanager
    def _guarded(self, replica: Replica) -> Iterator[Replica]:
        try:
            yield replica
        except InputError:
            raise  # A refusal comes before any write, so the replica and the transaction go on.
        except BaseException:
            self._replica = None
            raise

    def _joined(self) -> Replica:
        if self._replica is None:
            raise StoreError("an earlier call in this transaction failed, so nothing was stored")
        return self._replica

    def _current(self) -> Replica:
        """The replica, caught up; failing that the snapshot, and failing that the whole log."""
        head, replica = self.store.head(), self._replica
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
            with suppress(SortesError), self._database.transaction(self.store.name, timeout=0):
                self._current().save_snapshot()
