"""The array types that compiled states are made of, and small helpers for arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Words = NDArray[np.uint64]

_Array = TypeVar("_Array", bound=NDArray[Any])


def frozen(array: _Array) -> _Array:
    """A read-only view. Runs share a state's read-only arrays, where they copy the others."""
    view = array.view()
    view.flags.writeable = False
    return view


def magnitude(array: Floats) -> float:
    """The largest absolute value. On a short array this takes half as long as with `max`."""
    sizes = np.abs(array)
    return float(sizes[sizes.argmax()])


def record(**fields: float) -> Any:
    """Named numbers that a state can change, as in `totals[0].steps += 1`."""
    return np.rec.array([tuple(fields.values())], [(name, np.float64) for name in fields])
