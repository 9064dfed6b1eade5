"""Connections do not cross a fork: SQLite's would lose its locks, PostgreSQL's share a socket."""

import os
import threading
import weakref
from typing import Protocol

# Handlers run in the reverse of this order, and a thread takes a database's lock before a bandit's.
import sortes.online.forks  # noqa: F401


class Reconnecting(Protocol):
    lock: threading.RLock

    def close(self) -> None: ...


_watched: weakref.WeakSet[Reconnecting] = weakref.WeakSet()
_this_thread = threading.local()


def close_before_each_fork(database: Reconnecting) -> None:
    _watched.add(database)


def _close() -> None:
    _this_thread.held = list(_watched)
    for database in _this_thread.held:
        database.lock.acquire()
        database.close()


def _release() -> None:
    while _this_thread.held:
        _this_thread.held.pop().lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close, after_in_parent=_release, after_in_child=_release)
