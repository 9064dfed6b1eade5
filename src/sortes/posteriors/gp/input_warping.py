"""Input warping: where a row lies, for a kernel's distances.

Each feature's long tail, and its outliers, are drawn in by an inverse hyperbolic sine. It is then
divided by its range, and weighted by how steeply the fits depend on it (automatic relevance
determination). Two typical rows lie about √2 apart.

A fit cannot grow steep along a feature of little weight, so such a feature would never regain any.
A χ² test of the residuals finds those that matter all the same.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, load, sqrt, store, where
from sortes.posteriors.gp.bulk import RecentRows
from sortes.posteriors.gp.hyperparameters import ProcessHyperparameters
from sortes.posteriors.regression.standardizer import Standardizer, Stored

# A feature keeps the rest of an even weight, so that it can turn out to matter later.
_MAX_TRUST = 0.95
# The hyperbolic sine is capped here, so that outliers leave room for the other values.
_FARTHEST = 4.0
# A feature is scaled by its bulk if its deviation suggests a scale this many times as large.
_OUTLYING = 10.0
# Noise passes this χ² in about one test of 2,000. A bin is about half a standard deviation wide.
_BINS, _BIN_WIDTH, _CRITICAL = 8, 0.25, 28.0


@compiled
class InputWarping(NamedTuple):
    """Column j of an entry lies at relevance · factor · asinh(bend · (entry - centre))."""

    centres: Floats
    bends: Floats
    factors: Floats
    relevance: Floats
    steepness: Floats
    """Sums of squared slopes along each column, gathered for `fit`."""
    overlooked: Floats
    """1 for the columns that `test_residuals` has found, also for `fit`."""
    work: Floats
    recent: RecentRows
    tuned: ProcessHyperparameters

    @classmethod
    def create(cls, columns: int, recent: RecentRows, tuned: ProcessHyperparameters) -> Self:
        centres, bends, factors, steepness, overlooked = np.zeros((5, columns))
        relevance, work = np.ones(columns), np.zeros((3, max(columns, _BINS)))
        return cls(centres, bends, factors, relevance, steepness, overlooked, work, recent, tuned)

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
            size = (
                where(size > _FARTHEST, _FARTHEST, size)
                * load(self.factors, start, 0.0)
                * load(self.relevance, start, 0.0)
            )
            store(position, start, where(bent < 0.0, 0.0 - size, size))

    @compiled(inline=False)
    def test_residuals(self, positions: Floats, residuals: Floats, precision: Floats) -> None:
        """For one model's points. The residuals are weighted by its `precision` matrix."""
        sums, variances = self.work[0], self.work[1]
        for j in range(1, self.factors.size):
            per_bin = 1 / (_BIN_WIDTH * self.factors[j] * self.relevance[j] + 1e-300)
            for k in range(_BINS):
                sums[k], variances[k] = 0.0, 1e-300
            for i in range(residuals.size):
                offset = positions[j, i] * per_bin + _BINS / 2
                k = int(min(offset, _BINS - 1.0)) if offset > 0 else 0
                sums[k] += residuals[i]
                variances[k] += precision[i, i]
            statistic = 0.0
            for k in range(_BINS):
                statistic += sums[k] * sums[k] / variances[k]
            if statistic > _CRITICAL:
                self.overlooked[j] = 1.0

    @compiled(inline=False)
    def fit_column(
        self, j: int, standardizer: Standardizer, entries: Floats, weights: Floats
    ) -> None:
        low, centre, high = standardizer.lows[j], standardizer.means[j], standardizer.highs[j]
        deviation = math.sqrt(standardizer.fitted_variances[j])
        scale = min(max(min(centre - low, high - centre), deviation / 4), 2 * deviation)
        middle, width = self.recent.bulk(j - 1)
        if _OUTLYING * width < scale and low <= middle <= high and width > 1e-50:
            # A timestamp's recent values are close too, but its older ones lie all the way out.
            near = between = 0.0
            for model in range(len(weights)):
                for i in range(weights.shape[1]):
                    gap = abs(entries[model, i, j] - middle)
                    near += weights[model, i] * (gap < 2 * width)
                    between += weights[model, i] * (2 * width <= gap < scale)
            if near > between:
                centre, scale = middle, 1.5 * width
        below, above = math.asinh((centre - low) / scale), math.asinh((high - centre) / scale)
        self.centres[j], self.bends[j] = centre, 1 / scale
        self.factors[j] = 1 / (min(below, _FARTHEST) + min(above, _FARTHEST))

    @compiled(inline=False)
    def fit(self, standardizer: Standardizer, entries: Floats, weights: Floats) -> None:
        """To the scales, the steepness, and some weighted entries: (models, count, columns)."""
        position, sums, variances = self.work[0, : self.factors.size], self.work[1], self.work[2]
        for j in range(1, position.size):
            self.relevance[j], sums[j], variances[j] = 1.0, 0.0, 0.0
            self.centres[j], self.bends[j], self.factors[j] = standardizer.means[j], 0.0, 0.0
            if standardizer.factors[j] > 0:
                self.fit_column(j, standardizer, entries, weights)
        total = 1e-300
        for model in range(len(weights)):
            for i in range(weights.shape[1]):
                if weights[model, i] > 0:
                    self.locate(entries[model, i], position)
                    total += weights[model, i]
                    for j in range(1, position.size):
                        sums[j] += weights[model, i] * position[j]
                        variances[j] += weights[model, i] * position[j] * position[j]
        spread = typical = steepest = 0.0
        for j in range(1, position.size):
            steepest = max(steepest, self.steepness[j])
        for j in range(1, position.size):
            least = self.overlooked[j] * self.tuned.overlooked_steepness * steepest
            self.steepness[j], self.overlooked[j] = max(self.steepness[j], least), 0.0
            mean = sums[j] / total
            variances[j] = max(variances[j] / total - mean * mean, 0.0)
            spread += variances[j]
            typical += variances[j] * self.steepness[j]
        evidence = standardizer.weight() / (self.tuned.rounds_per_feature * position.size)
        trust = _MAX_TRUST - _MAX_TRUST / (1 + evidence * evidence)
        for j in range(1, position.size):
            share = self.steepness[j] * spread / typical if typical * variances[j] > 0 else 1.0
            self.factors[j] /= math.sqrt(max(spread, 1e-6))
            self.relevance[j], self.steepness[j] = math.sqrt(1 + trust * (share - 1)), 0.0
