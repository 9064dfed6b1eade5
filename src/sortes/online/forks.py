"""What a fork must not copy: a lock that another thread holds, or an unseeded random stream.

The child would wait for that lock for ever, and a server's workers would all decide alike.
"""

import os
import threading
import weakref

from sortes.core import jit
from sortes.numerics.random.rng import Rng

_watched: weakref.WeakKeyDictionary[object, tuple[threading.RLock, Rng | None]]
_watched = weakref.WeakKeyDictionary()
_watching = threading.RLock()
_held: list[threading.RLock] = []


def watch(owner: object, lock: threading.RLock, unseeded: Rng | None) -> None:
    """While `owner` lives, a fork waits for its `lock`, and the child reseeds `unseeded`."""
    with _watching:
        _watched[owner] = lock, unseeded


def _acquire_all() -> None:
    _watching.acquire()
    # The compiler's lock comes last, as it does in a call that holds both.
    for lock in [*(lock for lock, _ in list(_watched.values())), jit.compiling]:
        lock.acquire()
        _held.append(lock)


def _release_all() -> None:
    while _held:
        _held.pop().release()
    _watching.release()


def _start_child() -> None:
    _release_all()
    for _, rng in list(_watched.values()):
        if rng is not None:
            jit.restore(rng, Rng.from_seed(None))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_acquire_all, after_in_parent=_release_all, after_in_child=_start_child
    )
