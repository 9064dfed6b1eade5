"""What users call, with the checks that the built-in agents do without."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled_as
from sortes.numerics import arrays
from sortes.numerics.random.rng import Rng


def _argmax(values: Floats, rng: Rng) -> int:
    any_nan = False
    for i in range(values.size):
        any_nan |= math.isnan(values[i])
    if any_nan or values.size == 0:
        raise InputError("argmax needs at least one value, and no NaN among them")
    return arrays.argmax(values, rng)


@compiled_as(_argmax)
def argmax(values: ArrayLike, rng: Rng) -> int:
    """The index of the largest value, with ties broken at random. NaN raises InputError."""
    array = np.asarray(values, np.float64)
    if array.size and np.count_nonzero(array == array[best := array.argmax()]) == 1:
        return int(best)
    return _argmax(array, rng)
