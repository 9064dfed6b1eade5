"""Many choices from small linear posteriors, eight contexts side by side.

With few features, `Sampling.choose` mostly waits on its own branches. Here it is quicker to work
out every standard deviation, for eight rows at once.
"""

import math

import numpy as np

from sortes.agents.contextual.common.rule import Rule, require_number
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH, Vec, load, load_all, multiply_add, sqrt, where
from sortes.posteriors.regression.linear import Linear

_MOST_COLUMNS = 32


def suits(posterior: object, rule: Rule) -> bool:
    small = isinstance(posterior, Linear) and posterior.seen.size <= _MOST_COLUMNS
    return small and rule.spread > 0


@kernel
def choose_by_eights(
    state: tuple[Linear, Rule, Rng], rows: Floats, widenings: Floats, eligible: Bools, chosen: Ints
) -> None:
    posterior, rule, rng = state
    seen, block = posterior.seen, np.zeros(posterior.seen.size * SIMD_WIDTH)
    zero = load(block, block.size, 0.0)
    for first in range(0, chosen.size, SIMD_WIDTH):
        count = min(SIMD_WIDTH, chosen.size - first)
        for lane in range(count):
            posterior.scales.standardise(rows[first + lane], seen)
            for i in range(seen.size):
                block[i * SIMD_WIDTH + lane] = seen[i]
        best, winner = zero - math.inf, zero
        for arm in range(eligible.size):
            if eligible[arm]:
                deviation = rule.optimism + rule.spread * rng.normal_lanes()
                sd = sqrt(_variances(block, posterior.roots[arm], zero))
                score = deviation * widenings[arm] * sd
                for i in range(seen.size):
                    score = score + load_all(block, i * SIMD_WIDTH) * posterior.slopes[arm, i]
                winner, best = where(score > best, arm, winner), where(score > best, score, best)
        for lane in range(count):
            require_number(best[lane])
            chosen[first + lane] = int(winner[lane])


@compiled
def _variances(block: Floats, root: Floats, zero: Vec) -> Vec:
    """The squared length of root′·row, four of its entries at a time to keep the CPU busy."""
    total, size = zero, len(root)
    for j in range(0, size - 3, 4):
        a = b = c = d = zero
        for i in range(size):
            x, entries = load_all(block, i * SIMD_WIDTH), root[i, j:]
            a, b = multiply_add(x, entries[0], a), multiply_add(x, entries[1], b)
            c, d = multiply_add(x, entries[2], c), multiply_add(x, entries[3], d)
        total = total + (a * a + b * b) + (c * c + d * d)
    for j in range(size - size % 4, size):
        a = zero
        for i in range(size):
            a = a + load_all(block, i * SIMD_WIDTH) * root[i, j]
        total = total + a * a
    return total
