"""Running a kernel interpreted, where its input is so small that compiling would take longer."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortes.core.jit import tree
from sortes.core.jit.primitives import restore

# The numbers in a call's arguments, and the seconds for all calls of one process.
_MAX_NUMBERS, _MAX_SECONDS = 20_000, 0.5


class UseCompiledError(Exception):
    """The call has changed nothing, and should run compiled."""


@dataclass
class _Budget:
    seconds: float = _MAX_SECONDS


_budget = _Budget()
allowed = ContextVar("interpreting_allowed", default=False)
deadline: ContextVar[float | None] = ContextVar("interpreting_until", default=None)
"""Set while a kernel runs interpreted, so that those that it calls do too."""


@contextmanager
def small_kernels_interpreted() -> Iterator[None]:
    """For kernels that round alike both ways: `multiply_add`, for one, does not."""
    token = allowed.set(True)
    try:
        yield
    finally:
        allowed.reset(token)


def interpret(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    if (until := deadline.get()) is not None:
        if time.thread_time() > until:
            raise TimeoutError
        return function(*args)
    if _budget.seconds <= 0 or sum(np.size(leaf) for _, leaf in tree.leaves(args)) > _MAX_NUMBERS:
        raise UseCompiledError
    original, started = tree.copy_of(args), time.thread_time()
    token = deadline.set(started + _budget.seconds)
    try:
        with np.errstate(all="ignore"):
            return function(*args)
    except (TimeoutError, ArithmeticError):
        # Python raises where compiled code divides by 0 or overflows.
        restore(args, original)
        raise UseCompiledError from None
    finally:
        deadline.reset(token)
        _budget.seconds -= time.thread_time() - started
