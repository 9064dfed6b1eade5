"""Many choices from small linear posteriors, with eight contexts side by side in SIMD vectors.

With few features, `Scores.argmax` mostly waits on its own branches. Here it is quicker to work out
every standard deviation, for eight rows at once.
"""

import math

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH, Vec, load, load_all, multiply_add, sqrt, where
from sortes.posteriors.regression.linear import LinearPosterior
from sortes.posteriors.regression.scores import ScoreRule, require_number

_MAX_COLUMNS = 32


def argmax(
    posterior: LinearPosterior,
    rule: ScoreRule,
    widths: Floats,
    rows: Floats,
    eligible: Bools,
    rng: Rng,
) -> Ints | None:
    """The best arm for each row; or None where that is no quicker, or scores could tie."""
    if posterior.input.size > _MAX_COLUMNS or rule.spread == 0:
        return None
    chosen = np.empty(len(rows), np.int64)
    _argmax_by_eights((posterior, rule, rng), widths, rows, eligible, chosen)
    return chosen


@kernel
def _argmax_by_eights(
    state: tuple[LinearPosterior, ScoreRule, Rng],
    widths: Floats,
    rows: Floats,
    eligible: Bools,
    chosen: Ints,
) -> None:
    posterior, rule, rng = state
    row, block = posterior.input, np.zeros(posterior.input.size * SIMD_WIDTH)
    zero = load(block, block.size, 0.0)
    for first in range(0, chosen.size, SIMD_WIDTH):
        count = min(SIMD_WIDTH, chosen.size - first)
        for lane in range(count):
            posterior.standardizer.standardise(rows[first + lane], row)
            for i in range(row.size):
                block[i * SIMD_WIDTH + lane] = row[i]
        best, winner = zero - math.inf, zero
        for arm in range(eligible.size):
            if eligible[arm]:
                multiple = rule.optimism + rule.spread * rng.normal_lanes()
                sd = sqrt(_variances(block, posterior.cov_sqrt[arm], zero))
                score = multiple * widths[arm] * sd
                for i in range(row.size):
                    score = score + load_all(block, i * SIMD_WIDTH) * posterior.coef[arm, i]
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
