"""Marking functions, and the methods of NamedTuples, as callable from compiled code."""

import functools
import inspect
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, overload

from sortes.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])


class CompileError(InputError):
    """Its message is the innermost cause, and the line of the user's code that has it."""


class Mark(NamedTuple):
    function: Callable[..., Any]
    inline: bool


compiling = threading.RLock()
"""Held while an entry point is compiled or loaded."""
pending: deque[Mark] = deque()
"""What Numba has not been told of yet."""
methods: dict[type, dict[str, Callable[..., Any]]] = {}
_marked: set[Callable[..., Any]] = set()


@overload
def compiled(target: F, /, *, inline: bool = True) -> F: ...
@overload
def compiled(*, inline: bool) -> Callable[[F], F]: ...
def compiled(target: Any = None, /, *, inline: bool = True) -> Any:
    """Make a function, or a NamedTuple's public methods, callable from compiled code.

    Callers inline it. For long or rarely used code, `inline=False` compiles sooner.
    """
    if target is None:
        return functools.partial(compiled, inline=inline)
    if not isinstance(target, type):
        return _mark(target, inline=inline)
    public = ((name, member) for name, member in vars(target).items() if name[0] != "_")
    methods[target] = {n: _mark(m, inline=inline) for n, m in public if inspect.isfunction(m)}
    return target


def compiled_as(body: Callable[..., Any]) -> Callable[[F], F]:
    """Mark a function for which compiled code runs `body`, where Python has a quicker way."""

    def mark(function: F) -> F:
        function.py_func = body  # type: ignore[attr-defined]
        return _mark(function, inline=True)

    return mark


def is_compiled(cls: type, method: str | None = None) -> bool:
    return cls in methods and (method is None or method in methods[cls])


def is_ours(code: Any) -> bool:
    return str(code.__module__).startswith("sortes.")


def is_users(code: Any) -> bool:
    return not str(code.__module__).startswith(("sortes.", "numba."))


def _mark(function: F, *, inline: bool) -> F:
    if function not in _marked:
        _marked.add(function)
        pending.append(Mark(function, inline))
    # A user's own Numba code may call it at any moment, and not through one of our entries.
    if "numba" in sys.modules or not is_ours(function):
        from sortes.core.jit.backend.registering import register_marked

        register_marked()
    return function
