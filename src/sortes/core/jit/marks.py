"""Marking functions, and the methods of NamedTuples, as callable from compiled code."""

import inspect
import sys
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


class Mark(NamedTuple):
    function: Callable[..., Any]
    inline: bool


pending: deque[Mark] = deque()
"""What Numba has not been told of yet."""
methods: dict[type, dict[str, Callable[..., Any]]] = {}
_marked: set[Callable[..., Any]] = set()


def compiled(target: F) -> F:
    """Make a function, or a NamedTuple's public methods, callable from compiled code, inlined."""
    if not isinstance(target, type):
        return _mark(target, inline=True)
    public = ((name, member) for name, member in vars(target).items() if name[0] != "_")
    methods[target] = {name: compiled(m) for name, m in public if inspect.isfunction(m)}
    return cast(F, target)


def routine(function: F) -> F:
    """Like `compiled`, but called, not inlined: for a long or rarely used function or method."""
    return _mark(function, inline=False)


def is_compiled(cls: type, method: str) -> bool:
    return method in methods.get(cls, ())


def is_ours(code: Any) -> bool:
    return str(code.__module__).startswith("sortes.")


def _mark(function: F, *, inline: bool) -> F:
    if function not in _marked:
        _marked.add(function)
        pending.append(Mark(function, inline))
    # A user's own Numba code may call it at any moment, and not through one of our entries.
    if "numba" in sys.modules or not is_ours(function):
        from sortes.core.jit.backend.registering import register_marked

        register_marked()
    return function
