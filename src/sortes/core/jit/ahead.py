"""Compiling side by side. Numba compiles one function at a time, so others go to other processes.

They hand their work over through the disk cache. Whatever they fail to do, the caller does itself.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

# It is over too soon for collecting garbage to pay, while it runs or as it exits.
_PROGRAM = (
    "import gc, os, pickle, sys; gc.disable(); pickle.load(sys.stdin.buffer).call(); os._exit(0)"
)
# Each takes about 400 MB.
_MAX_PROCESSES = 7


@contextmanager
def compiling_ahead(entries: Sequence[Any], cores: int) -> Iterator[Callable[[Any], None]]:
    """Start on all but the first of `entries` that are not on disk, from `jit.entry_of`.

    Yields a function to call before using one. It waits if another process is at work on that one.
    """
    from sortes.core.jit.backend import cache

    can_help = cores > 1 and len(entries) > 1 and not getattr(sys, "frozen", False)
    missing = [entry for entry in dict.fromkeys(entries) if can_help and entry.needs_compiling()]
    if len(missing) < 2 or cache.writable_folder() is None:
        yield lambda entry: None
        return
    processes: list[subprocess.Popen[bytes]] = []
    starting, stopped = threading.Lock(), threading.Event()

    def compile_elsewhere(entry: Any) -> None:
        # A class in a notebook or the main script cannot be sent, and is compiled here.
        with suppress(AttributeError, OSError, pickle.PicklingError):
            request = pickle.dumps(entry)
            with starting:
                if stopped.is_set():
                    return
                processes.append(process := _start())
            process.communicate(request)

    pool = ThreadPoolExecutor(min(cores - 1, _MAX_PROCESSES))
    # The caller works from the front of the list, and the others from the back.
    futures = {entry: pool.submit(compile_elsewhere, entry) for entry in reversed(missing[1:])}

    def wait(entry: Any) -> None:
        if entry in futures and not futures[entry].cancel():
            futures[entry].result()

    try:
        yield wait
    finally:
        with starting:
            stopped.set()
            for process in processes:
                process.kill()
        pool.shutdown(cancel_futures=True)


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
