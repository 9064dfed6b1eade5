"""Marking functions, and the methods of NamedTuples, as callable from compiled code."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

# The backend reads these before it compiles.
inlined: dict[Callable[..., Any], bool] = {}
methods: dict[type, dict[str, Callable[..., Any]]] = {}


def compiled(target: F) -> F:
    """Make a function, or a NamedTuple's public methods, callable from compiled code, inlined."""
    if not isinstance(target, type):
        inlined.setdefault(target, True)
        return target
    public = ((name, member) for name, member in vars(target).items() if name[0] != "_")
    methods[target] = {name: compiled(m) for name, m in public if inspect.isfunction(m)}
    return cast(F, target)


def routine(function: F) -> F:
    """Like `compiled`, but called, not inlined: for a long or rarely used function or method."""
    inlined[function] = False
    return function


def is_compiled(cls: type, method: str) -> bool:
    return method in methods.get(cls, ())


def is_ours(code: Any) -> bool:
    return bool(code.__module__.startswith("sortes."))
