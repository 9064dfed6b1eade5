"""A state is a tree of tuples whose leaves are arrays and constants. These walk such trees."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from sortes.core.errors import InputError

T = TypeVar("T")

_CACHE_LINE = 128


def leaves(state: Any, path: str = "state") -> Iterator[tuple[str, Any]]:
    """Each array or constant, with its dotted path."""
    if not isinstance(state, tuple):
        yield path, state
        return
    for field, member in zip(getattr(state, "_fields", itertools.count()), state, strict=False):
        yield from leaves(member, f"{path}.{field}")


def check_state(state: Any, path: str) -> None:
    """Refuse a state that could not be compiled, or copied for each run."""
    arrays = {}
    for where, leaf in leaves(state, path):
        if isinstance(leaf, np.ndarray) and leaf.dtype.kind in "biufV":
            if not (leaf.flags.c_contiguous or leaf.flags.f_contiguous):
                raise InputError(f"{where} is not contiguous; use .copy() on it")
            if leaf.flags.writeable:
                arrays[where] = leaf
        elif not isinstance(leaf, bool | int | float | np.number | np.bool_ | None):
            raise InputError(
                f"{where} is a {type(leaf).__name__}; a state holds numbers, "
                "NumPy arrays of numbers, and other states"
            )
    for (first, a), (second, b) in itertools.combinations(arrays.items(), 2):
        if a is not b and np.may_share_memory(a, b):
            raise InputError(f"{first} and {second} are views of one array; use .copy() on one")


def blank_like(state: T) -> T:
    """The same tree with new writable arrays, to be filled by `jit.restore`.

    Each has its cache lines to itself, so that threads do not slow one another.
    """
    return _replaced(state, _aligned_like, {})


def copy_of(state: T) -> T:
    return _replaced(state, lambda array: array.copy("K"), {})


def _replaced(state: T, new: Callable[[Any], Any], twins: dict[int, Any]) -> T:
    """With `new(array)` for each writable array. One that is held twice stays one."""
    if isinstance(state, tuple):
        members = [_replaced(member, new, twins) for member in state]
        return cast(T, getattr(type(state), "_make", tuple)(members))
    if isinstance(state, np.ndarray) and state.flags.writeable:
        if id(state) not in twins:
            twins[id(state)] = new(state)
        return twins[id(state)]  # type: ignore[no-any-return]
    return state


def _aligned_like(array: NDArray[Any]) -> NDArray[Any]:
    memory = np.zeros(array.nbytes + 2 * _CACHE_LINE, np.uint8)
    offset = -memory.ctypes.data % _CACHE_LINE
    order: Any = "C" if array.flags.c_contiguous else "F"
    return np.ndarray(array.shape, array.dtype, memory, offset, order=order)
