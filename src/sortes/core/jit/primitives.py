"""Two operations on states that Numba lacks. Their compiled forms are in backend/."""

from typing import Any, TypeVar, cast

import numpy as np

T = TypeVar("T")


def restore(state: T, original: T) -> None:
    """Copy each writable array of `original` into its twin, of the same shape, in `state`."""
    if isinstance(state, np.ndarray) and state.flags.writeable:
        state[...] = original
    elif isinstance(state, tuple):
        for twins in zip(state, cast(tuple[Any, ...], original), strict=True):
            restore(*twins)


def peek(cell: Any) -> int:
    """Read `cell[0]` afresh, where another thread may have written it."""
    return int(cell[0])
