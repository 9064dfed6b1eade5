"""The ways into compiled code from Python."""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from sortes.core.jit import interpreting
from sortes.core.jit.marks import F, compiled, is_ours

T = TypeVar("T")

_specialized: dict[tuple[Any, ...], Any] = {}
_bindings: dict[tuple[Any, ...], Any] = {}


def kernel(function: F) -> F:
    """Make a function run compiled when Python calls it too, with positional arguments."""

    @functools.wraps(function)
    def dispatch(*args: Any) -> Any:
        if interpreting.allowed.get() and (dispatch, _outline(args)) not in _specialized:
            with suppress(interpreting.UseCompiledError):
                return interpreting.interpret(function, args)
        return specialize(dispatch, *args)(*args)

    dispatch.py_func = function  # type: ignore[attr-defined]
    return cast(F, compiled(dispatch, inline=False))


def specialize(function: F, *args: Any) -> F:
    """Compile `function` for exactly the types of `args`, or load it from disk.

    The result releases the GIL, and does not check its arguments' types again.
    """
    key = function, _outline(args)
    if key in _specialized:
        return cast(F, _specialized[key])
    from sortes.core.jit.backend.entries import specialized

    call = specialized(function, args)
    # A user's code is looked up afresh each time, since its globals may have changed.
    if is_ours(function) and not has_users_code(args):
        _specialized[key] = call
    return cast(F, call)


def bind(
    function: Callable[..., T], state: Any, *examples: Any, nogil: bool = False
) -> Callable[..., T]:
    """Compile `function(state, *args)` as a function of `args`, typed like `examples`.

    `state` is unpacked once, here, so a call costs about 0.1 us however many arrays it holds.
    Unless `nogil`, it keeps the GIL and so is atomic. It does not check its arguments' types.
    """
    return cast(Callable[..., T], _binding(function, (state, *examples), nogil).bind(state))


def entry_of(function: Any, state: Any, *examples: Any, nogil: bool = False) -> Any:
    """What `bind` would compile, for `ahead.compiling_ahead`."""
    return _binding(function, (state, *examples), nogil).entry


def cache_folder() -> Path | None:
    """Where compiled code is written, if any folder can be."""
    from sortes.core.jit.backend import cache

    return cache.writable_folder()


def take_failed_line() -> str | None:
    """The user's file and line through which compiled code last raised an error, if any. Once."""
    from sortes.core.jit.backend import failures

    return failures.take_failed_line()


def has_users_code(state: Any) -> bool:
    if not isinstance(state, tuple):
        return False
    return not (type(state) is tuple or is_ours(type(state))) or any(map(has_users_code, state))


def _binding(function: Any, args: tuple[Any, ...], nogil: bool) -> Any:
    key = function, _outline(args), nogil
    if key not in _bindings:
        from sortes.core.jit.backend.binding import Binding

        _bindings[key] = Binding.create(function, args, nogil)
    return _bindings[key]


def _outline(value: Any) -> Any:
    """All that decides a value's compiled type, and much quicker to find."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_outline, value)) if isinstance(value, tuple) else type(value)
