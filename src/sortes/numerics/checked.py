"""What users call, with the checks that the built-in agents do without."""

import math

from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.numerics import arrays
from sortes.numerics.random.rng import Rng


@compiled
def argmax(values: Floats, rng: Rng) -> int:
    """The index of the largest value, with ties broken at random. NaN raises InputError."""
    any_nan = False
    for i in range(values.size):
        any_nan |= math.isnan(values[i])
    if any_nan or values.size == 0:
        raise InputError("argmax needs at least one value, and no NaN among them")
    return arrays.argmax(values, rng)
