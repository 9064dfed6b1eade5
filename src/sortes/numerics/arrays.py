"""Operations on whole contiguous vectors, for compiled code. They hide the SIMD."""

import math
from typing import Any

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, bits, load, lowest_bit, store

# Makes a plain integer. In compiled code an unsigned one plus a signed one is a float, and a
# function is compiled anew for each literal that it is passed.
wide: Any = np.int64


@compiled
def argmax(values: Floats, rng: Rng) -> int:
    """The index of the largest value, with ties broken at random. NaN never wins."""
    top = load(values, values.size, -math.inf)
    for start in range(0, values.size, SIMD_WIDTH):
        top = simd_math.maximum(load(values, start, -math.inf), top)
    top = simd_math.largest(top)
    best, ties = 0, 0
    for start in range(0, values.size, SIMD_WIDTH):
        winners = bits(load(values, start, math.nan) == top)
        while winners:
            ties += 1
            if ties == 1 or rng.integer(ties) == 0:
                best = start + lowest_bit(winners)
            winners &= winners - 1
    return best


@compiled
def dot(a: Floats, b: Floats) -> float:
    """The inner product over the length of `a`; `b` may be longer."""
    sums = load(a, 0, 0.0) * load(b, 0, 0.0)
    for start in range(SIMD_WIDTH, a.size, SIMD_WIDTH):
        sums = sums + load(a, start, 0.0) * load(b, start, 0.0)
    return float(simd_math.total(sums)[0])


@compiled
def axpy(y: Floats, a: float, x: Floats) -> None:
    """y += a·x, over the length of `y`."""
    for start in range(0, y.size, SIMD_WIDTH):
        store(y, start, load(y, start, 0.0) + a * load(x, start, 0.0))


@compiled(inline=False)
def combine(out: Floats, keep: float, vector: Floats, scale: float, shift: float) -> None:
    """out = keep·out + scale·vector + shift"""
    for start in range(0, out.size, SIMD_WIDTH):
        store(out, start, keep * load(out, start, 0.0) + scale * load(vector, start, 0.0) + shift)


@compiled
def softmax(logits: Floats, out: Floats) -> None:
    """Fill `out`, which may be `logits`, with probabilities in proportion to exp(logits)."""
    # Its callers have a few outcomes, for which plain loops are quicker than SIMD.
    top, total = -math.inf, 0.0
    for i in range(logits.size):
        top = max(top, logits[i])
    for i in range(logits.size):
        out[i] = math.exp(logits[i] - top)
        total += out[i]
    for i in range(logits.size):
        out[i] /= total


@compiled(inline=False)
def bounds(vector: Floats) -> tuple[float, float]:
    """The smallest and the largest value."""
    high, negated = load(vector, 0, vector[0]), load(vector, 0, vector[0]) * -1.0
    for start in range(SIMD_WIDTH, vector.size, SIMD_WIDTH):
        lanes = load(vector, start, vector[0])
        high, negated = simd_math.maximum(lanes, high), simd_math.maximum(lanes * -1.0, negated)
    return -simd_math.largest(negated)[0], simd_math.largest(high)[0]


@compiled(inline=False)
def span(vector: Floats) -> float:
    """The largest value less the smallest."""
    low, high = bounds(vector)
    return high - low


@compiled(inline=False)
def lower(values: Floats) -> float:
    """Shift the values so that the highest is 0, and return their span."""
    low, high = bounds(values)
    for i in range(values.size):
        values[i] -= high
    return high - low


@compiled(inline=False)
def sort(order: Ints, values: Floats) -> None:
    """Sort indices by their values. Shell's sort takes far less time to compile than argsort."""
    gap = order.size
    while gap > 1:
        gap = max(gap * 5 // 16, 1) | 1
        for i in range(gap, order.size):
            index, slot = order[i], i
            while slot >= gap and values[order[slot - gap]] > values[index]:
                order[slot] = order[slot - gap]
                slot -= gap
            order[slot] = index
