"""A compiled state as an ordinary object, whose methods run compiled when Python calls them."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import numpy as np

from sortes.core.jit.calls import bind
from sortes.core.jit.marks import is_compiled


class _Bound(NamedTuple):
    state: Any
    rng: Any


class Proxy:
    """`protocol` annotates the methods' parameters. Any `rng` passed to one stands for this one."""

    def __init__(self, state: Any, protocol: type, rng: Any) -> None:
        self._bound, self._protocol = _Bound(state, rng), protocol

    def __getattr__(self, name: str) -> Any:
        state = self._bound.state
        member = getattr(state, name)
        if is_compiled(type(state), name) and hasattr(self._protocol, name):
            member = bind_method(state, getattr(self._protocol, name), self._bound.rng)
        setattr(self, name, member)
        return member


def bind_method(state: Any, declared: Callable[..., Any], rng: Any = None) -> Callable[..., Any]:
    """The method of `state` that has the name and the annotations of `declared`."""
    _, *parameters = inspect.signature(declared).parameters.values()
    takes_rng = bool(parameters) and parameters[-1].name == "rng"
    hints = [parameter.annotation for parameter in parameters[: len(parameters) - takes_rng]]
    function, bound = _caller(declared.__name__, len(hints), takes_rng), _Bound(state, rng)
    if all(hint in (int, float) for hint in hints):
        call = bind(function, bound, *(hint() for hint in hints))
    else:
        call = _taking_arrays(function, bound, hints)
    return (lambda *args: call(*args[:-1])) if takes_rng else call


def _taking_arrays(function: Any, bound: _Bound, hints: list[Any]) -> Callable[..., Any]:
    """Compiled code trusts its arguments' types, so each array is converted first."""
    converters = [
        hint if hint in (int, float) else functools.partial(np.array, dtype=_dtype(hint), order="C")
        for hint in hints
    ]
    calls: dict[tuple[int, ...], Callable[..., Any]] = {}

    def call(*given: Any) -> Any:
        args = [convert(value) for convert, value in zip(converters, given, strict=True)]
        axes = tuple([getattr(arg, "ndim", 0) for arg in args])
        if axes not in calls:
            calls[axes] = bind(function, bound, *args)
        return calls[axes](*args)

    return call


def _dtype(array_hint: Any) -> Any:
    """The element type in an annotation such as NDArray[np.int64]."""
    element = get_args(array_hint)[-1]
    return next(iter(get_args(element)), element)


@functools.cache
def _caller(method: str, arity: int, takes_rng: bool) -> Any:
    # Written out because compiled code cannot look a method up by name.
    args = "".join(f"a{i}, " for i in range(arity))
    passed = args + "bound.rng" * takes_rng
    source = f"def {method}(bound, {args}): return bound.state.{method}({passed})"
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(compile(source, __file__, "exec"), namespace)
    return namespace[method]
