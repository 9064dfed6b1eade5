"""Compiled code on disk: one file for each entry point, named after all that it was built from."""

import functools
import hashlib
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from sortes.core import files
from sortes.core.errors import InputError

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def name_for(*identity: str) -> str:
    return hashlib.sha256(repr((_toolchain(), identity)).encode()).hexdigest()[:32]


def load(name: str) -> Any:
    """Numba's result of compiling, or None where no folder has a whole copy of it."""
    for folder in (_preferred_folder(), writable_folder()):
        with suppress(OSError):
            stored = b"" if folder is None else (folder / f"{name}.nbc").read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(payload).digest():
                rtsys.initialize(cpu_target.target_context)
                fields = pickle.loads(payload)
                return compiler.CompileResult._rebuild(cpu_target.target_context, *fields)
    return None


def has(name: str) -> bool:
    folders = (folder for folder in (_preferred_folder(), writable_folder()) if folder)
    return any((folder / f"{name}.nbc").exists() for folder in folders)


def save(name: str, result: Any) -> None:
    folder = writable_folder()
    if folder is None or result.library.has_dynamic_globals:
        return
    payload = serialize.dumps(result._reduce())
    # A full disk stops the cache, not the work.
    with suppress(OSError, InputError), files.replacing(folder / f"{name}.nbc") as draft:
        draft.write_bytes(hashlib.sha256(payload).digest() + payload)


@functools.cache
def writable_folder() -> Path | None:
    """Numba's choice: under NUMBA_CACHE_DIR, beside this package, or in the user's cache."""
    try:
        return Path(caching.FunctionCache(save).cache_path)
    except RuntimeError:
        return None


def _preferred_folder() -> Path:
    """Numba's first choice, which it passes over if it is read-only, as in a container."""
    given = numba.config.CACHE_DIR
    locator = caching.UserProvidedCacheLocator if given else caching.InTreeCacheLocator
    return Path(locator(save, __file__).get_cache_path())


@functools.cache
def _toolchain() -> str:
    """The compilers, their settings, and the CPU that they write code for."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = int(numba.config.OPT), numba.config.BOUNDSCHECK
    cpu = cpu_target.target_context.codegen().magic_tuple()
    back_end = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return repr((versions, settings, cpu, hashlib.sha256(back_end).hexdigest()))
