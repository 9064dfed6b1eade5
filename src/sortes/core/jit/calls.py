"""The ways into compiled code from Python."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from sortes.core.jit.marks import F, compiled

T = TypeVar("T")

_specialized: dict[tuple[Any, ...], Any] = {}


class CompileError(Exception):
    """Its message is the innermost cause, and its place."""


def kernel(function: F) -> F:
    """Make a function run compiled when Python calls it too, with positional arguments."""

    @functools.wraps(function)
    def dispatch(*args: Any) -> Any:
        return specialize(dispatch, *args)(*args)

    dispatch.py_func = function  # type: ignore[attr-defined]
    return cast(F, compiled(dispatch, inline=False))


def specialize(function: F, *args: Any) -> F:
    """Compile `function` for exactly the types of `args`, or load it from disk.

    The result releases the GIL, and does not check its arguments' types again.
    """
    key = function, _outline(args)
    if key not in _specialized:
        from sortes.core.jit.backend.entries import specialized

        _specialized[key] = specialized(function, args)
    return cast(F, _specialized[key])


def bind(function: Callable[..., T], state: Any, *examples: Any) -> Callable[..., T]:
    """Compile `function(state, *args)` as a function of `args`, typed like `examples`.

    `state` is unpacked once, here, so a call costs about 0.1 us however many arrays it holds.
    The call keeps the GIL, so it is atomic. It does not check its arguments' types.
    """
    from sortes.core.jit.backend.binding import bound

    return bound(function, state, examples)


def _outline(value: Any) -> Any:
    """All that decides a value's compiled type, and much quicker to find."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_outline, value)) if isinstance(value, tuple) else type(value)
