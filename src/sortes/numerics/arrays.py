"""The few operations on whole vectors that the solvers need."""

from typing import Any

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store

# Makes a plain integer. In compiled code an unsigned one plus a signed one is a float, and a
# function is compiled anew for each literal that it is passed.
wide: Any = np.int64


@compiled(inline=False)
def combine(out: Floats, keep: float, vector: Floats, scale: float, shift: float) -> None:
    """out = keep·out + scale·vector + shift"""
    for start in range(0, out.size, SIMD_WIDTH):
        store(out, start, keep * load(out, start, 0.0) + scale * load(vector, start, 0.0) + shift)


@compiled(inline=False)
def bounds(vector: Floats) -> tuple[float, float]:
    high, depth = load(vector, 0, vector[0]), load(vector, 0, vector[0]) * -1.0
    for start in range(SIMD_WIDTH, vector.size, SIMD_WIDTH):
        lanes = load(vector, start, vector[0])
        high, depth = simd_math.maximum(lanes, high), simd_math.maximum(lanes * -1.0, depth)
    return -simd_math.largest(depth)[0], simd_math.largest(high)[0]


@compiled(inline=False)
def span(vector: Floats) -> float:
    low, high = bounds(vector)
    return high - low


@compiled(inline=False)
def lower(values: Floats) -> float:
    """Shift the values so that the highest is 0. Returns their span."""
    low, high = bounds(values)
    for state in range(values.size):
        values[state] -= high
    return high - low


@compiled(inline=False)
def sort(order: Ints, values: Floats) -> None:
    """Shell's sort, which takes far less time to compile than argsort."""
    gap = order.size
    while gap > 1:
        gap = max(gap * 5 // 16, 1) | 1
        for i in range(gap, order.size):
            state, slot = order[i], i
            while slot >= gap and values[order[slot - gap]] > values[state]:
                order[slot] = order[slot - gap]
                slot -= gap
            order[slot] = state
