"""Input warping: where a row lies, for a kernel's distances.

Each feature's long tail is drawn in by an inverse hyperbolic sine. It is then divided by its range,
and weighted by how steeply the fits depend on it (automatic relevance determination). Two typical
rows lie about √2 apart.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, load, sqrt, store, where
from sortes.posteriors.gp.hyperparameters import ROUNDS_PER_FEATURE
from sortes.posteriors.regression.standardizer import Standardizer, Stored


@compiled
class InputWarping(NamedTuple):
    """Column j of an entry lies at relevance · factor · asinh(bend · (entry - centre))."""

    centres: Floats
    bends: Floats
    factors: Floats
    relevance: Floats
    steepness: Floats
    """Sums of squared slopes along each column, gathered for `fit`."""
    work: Floats

    @classmethod
    def create(cls, columns: int) -> Self:
        centres, bends, factors, steepness = (np.zeros(columns) for _ in range(4))
        return cls(centres, bends, factors, np.ones(columns), steepness, np.zeros((3, columns)))

    def stored(self) -> Stored:
        return {
            "metric_centres": ("c", self.centres),
            "metric_bends": ("c", self.bends),
            "metric_factors": ("c", self.factors),
            "metric_relevance": ("c", self.relevance),
        }

    @compiled(inline=False)
    def locate(self, entry: Floats, position: Floats) -> None:
        for start in range(0, position.size, SIMD_WIDTH):
            gap = load(entry, start, 0.0) - load(self.centres, start, 0.0)
            bent = gap * load(self.bends, start, 0.0)
            size = simd_math.log(where(bent < 0.0, 0.0 - bent, bent) + sqrt(bent * bent + 1.0))
            size = size * load(self.factors, start, 0.0) * load(self.relevance, start, 0.0)
            store(position, start, where(bent < 0.0, 0.0 - size, size))

    @compiled(inline=False)
    def fit(self, standardizer: Standardizer, entries: Floats, weights: Floats) -> None:
        """To the scales, the steepness, and some weighted entries: (models, count, columns)."""
        position, sums, variances = self.work[0], self.work[1], self.work[2]
        for j in range(1, position.size):
            below, above = (
                standardizer.means[j] - standardizer.lows[j],
                standardizer.highs[j] - standardizer.means[j],
            )
            self.centres[j], self.relevance[j], sums[j], variances[j] = (
                standardizer.means[j],
                1,
                0,
                0,
            )
            self.bends[j] = self.factors[j] = 0.0
            if standardizer.factors[j] > 0:
                deviation = math.sqrt(standardizer.fitted_variances[j])
                bend = self.bends[j] = 1 / min(max(min(below, above), deviation / 4), 2 * deviation)
                self.factors[j] = 1 / (math.asinh(bend * below) + math.asinh(bend * above))
        total = 1e-300
        for model in range(len(weights)):
            for i in range(weights.shape[1]):
                if weights[model, i] > 0:
                    self.locate(entries[model, i], position)
                    total += weights[model, i]
                    for j in range(1, position.size):
                        sums[j] += weights[model, i] * position[j]
                        variances[j] += weights[model, i] * position[j] * position[j]
        spread = typical = 0.0
        for j in range(1, position.size):
            variances[j] = max(variances[j] / total - (sums[j] / total) ** 2, 0.0)
            spread += variances[j]
            typical += variances[j] * self.steepness[j]
        trust = 0.95 - 0.95 / (
            1 + (standardizer.weight() / (ROUNDS_PER_FEATURE * position.size)) ** 2
        )
        for j in range(1, position.size):
            share = self.steepness[j] * spread / typical if typical * variances[j] > 0 else 1.0
            self.factors[j] /= math.sqrt(max(spread, 1e-6))
            self.relevance[j], self.steepness[j] = math.sqrt(1 + trust * (share - 1)), 0.0
