"""Keeping a replica true to its store, through other writers, refusals and failed commits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sortes.core.errors import PARSE_ERRORS, InputError
from sortes.live.errors import StoreError
from sortes.live.state.replica import Replica
from sortes.live.storage.store import Head, Store


class Session:
    """A replica is kept only while it is sure to match the store; otherwise it is read anew."""

    def __init__(self, store: Store, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._store, self._lock = store, store.database.lock
        self._trusted: Replica | None = None
        self._in_transaction = False

    @contextmanager
    def reading(self) -> Iterator[Replica]:
        with self._lock:
            replica = self._joined() if self._in_transaction else self._caught_up(None)
            self._trusted = None
            yield replica
            self._trusted = replica

    @contextmanager
    def writing(self) -> Iterator[Replica]:
        """A transaction of its own, or a part of the one that is open."""
        with self._lock:
            if self._in_transaction:
                replica = self._joined()
                try:
                    yield replica
                except InputError:
                    raise  # A refusal comes before any write, so the transaction can go on.
                except BaseException:
                    self._trusted = None
                    raise
                return
            head = None
            try:
                with self._store.database.transaction():
                    head = self._store.lock()
                    self._trusted, self._in_transaction = self._caught_up(head), True
                    yield self._trusted
                    if self._joined().head != head:
                        self._trusted.finish_writing()
            except BaseException as error:
                if not (
                    isinstance(error, InputError) and self._trusted and self._trusted.head == head
                ):
                    self._trusted = None
                raise
            finally:
                self._in_transaction = False

    def _joined(self) -> Replica:
        if self._trusted is None:
            raise StoreError("an earlier call in this transaction failed, so nothing was stored")
        return self._trusted

    def _caught_up(self, head: Head | None) -> Replica:
        replica, self._trusted = self._trusted or Replica(self._store, self._clock), None
        head = head or self._store.head()
        if replica.head != head:
            try:
                if any(ours > stored for ours, stored in zip(replica.head, head, strict=True)):
                    # The database has gone back, as when a backup is restored.
                    replica = Replica(self._store, self._clock)
                replica.catch_up(head)
            except PARSE_ERRORS as error:
                raise self._store.damaged("log", error) from error
        return replica
