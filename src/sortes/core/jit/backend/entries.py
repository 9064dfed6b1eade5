"""Entry points: compiled code that Python calls, kept on disk."""

import functools
import hashlib
import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import caching, compiler_lock
from numba.core.errors import NumbaError
from numba.core.runtime import rtsys

from sortes.core.jit.backend.registering import options, register_marked
from sortes.core.jit.calls import CompileError
from sortes.core.jit.fingerprint import Fingerprint
from sortes.core.jit.marks import is_ours

_TOOLCHAIN = hashlib.sha256(
    f"{numba.__version__} {np.__version__}".encode()
    + b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()

_dispatchers: dict[tuple[Any, ...], Any] = {}
_compiling = threading.RLock()


def specialized(function: Any, args: tuple[Any, ...]) -> Any:
    if numba.config.DISABLE_JIT:
        return getattr(function, "py_func", function)
    kinds = tuple(map(numba.typeof, args))
    return entry(function, kinds, kinds, _twin, nogil=True)


def entry(
    function: Any,
    kinds: tuple[Any, ...],
    signature: tuple[Any, ...],
    adapt: Callable[[Any], FunctionType],
    *,
    nogil: bool,
) -> Any:
    """Compile `adapt(function)` for `signature`. `function` itself gets arguments of `kinds`."""
    key = function, kinds, signature
    with _compiling:
        if key not in _dispatchers:
            roots = [function, *dict.fromkeys(_classes(kinds))]
            code = Fingerprint(roots)
            identity = repr((_TOOLCHAIN, code.digest, str(kinds), str(signature))).encode()
            # A name of its own gives each specialisation a cache index of its own.
            copy = adapt(function)
            copy.__qualname__ = f"{function.__name__}_{hashlib.sha256(identity).hexdigest()[:20]}"
            dispatcher = numba.njit(nogil=nogil, no_cfunc_wrapper=True, **options(function))(copy)
            if code.cacheable:
                cache = _QuickCache if all(map(is_ours, roots)) else caching.FunctionCache
                with suppress(RuntimeError):  # No folder can be written: compile in every process.
                    dispatcher._cache = cache(copy)
            register_marked()
            if not _load(dispatcher, signature):
                _compile(dispatcher, signature)
            _dispatchers[key] = dispatcher
    return _dispatchers[key].overloads[signature].entry_point


def _twin(function: Any) -> FunctionType:
    body = getattr(function, "py_func", function)
    return FunctionType(body.__code__, body.__globals__, None, body.__defaults__, body.__closure__)


def _load(dispatcher: Any, signature: tuple[Any, ...]) -> bool:
    with compiler_lock.global_compiler_lock:
        found = dispatcher._cache.load_overload(signature, dispatcher.targetctx)
        if found is not None:
            dispatcher.add_overload(found)
    return found is not None


def _compile(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    _announce()
    try:
        dispatcher.compile(signature)
    except NumbaError as error:
        raise CompileError(_explain(error)) from error
    except OSError:
        # A full disk stops the cache, not the work.
        if signature not in dispatcher.overloads:
            raise


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own first imports its whole compiler, which our code has no need to wait for."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@functools.cache
def _announce() -> None:
    logging.getLogger("sortes.compile").info("Compiling; later runs load the result from disk.")


def _explain(error: Exception) -> str:
    """The innermost cause and its place, out of Numba's long report."""
    report = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    cause = re.split(r"Failed in nopython mode pipeline.*", report)[-1].strip()
    summary = " ".join(re.split(r"\n\s*(?:There are|During:|File )", cause)[0].split())
    place = re.search(r'File "(.+)", line (\d+)', cause)
    return summary[:400] + (f" ({place[1]}, line {place[2]})" if place else "")


def _classes(kinds: Any) -> Iterator[type]:
    for kind in kinds:
        if isinstance(kind, types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _classes(kind)
