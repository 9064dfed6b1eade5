"""The prior that some linear regressions share, learned from all of them.

Each model's slopes are N(shared slopes, diag(variances)). A step up the marginal likelihood sets a
variance to the squares that it explains over the number of slopes that it fits (MacKay, 1992).
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import dot
from sortes.posteriors.regression.standardizer import Stored

# The intercept's starting variance, as a share of a slope's.
_INTERCEPT = 0.3
# How many slopes' worth of evidence it takes to set a feature's variance apart from the others'.
_LIKENESS = 4.0


@compiled
class LinearPrior(NamedTuple):
    shared: Floats
    variances: Floats
    guess: float
    """The variance of a slope to start from, which counts as one observation."""

    @classmethod
    def fresh(cls, columns: int, guess: float) -> Self:
        variances = np.full(columns, guess)
        variances[0] *= _INTERCEPT
        return cls(np.zeros(columns), variances, guess)

    def stored(self) -> Stored:
        return {"prior_slopes": ("c", self.shared), "prior_variances": ("c", self.variances)}

    @compiled(inline=False)
    def learn(self, slopes: Floats, roots: Floats, work: Floats) -> float:
        """One step, from posteriors under this prior. Returns the number of slopes they fit."""
        sums, fitted, squares, variances = work[0], work[1], work[2], self.variances
        all_squares, all_fitted = self.guess, 1.0
        for j in range(variances.size):
            sums[j] = fitted[j] = squares[j] = 0.0
            for model in range(len(slopes)):
                own = slopes[model, j] - self.shared[j]
                sums[j] += own
                squares[j] += own * own
                fitted[j] += max(1 - dot(roots[model, j], roots[model, j]) / variances[j], 0.0)
            if j > 0:
                all_squares += squares[j]
                all_fitted += fitted[j]
        if len(slopes) > 1:
            _learn_shared(self.shared, variances, sums, fitted)
        variances[0] = (squares[0] + _INTERCEPT * self.guess) / (fitted[0] + 1)
        for j in range(1, variances.size):
            typical = _LIKENESS * all_squares / all_fitted
            variances[j] = (squares[j] + typical) / (fitted[j] + _LIKENESS)
        return float(all_fitted - 1 + fitted[0])


@compiled(inline=False)
def _learn_shared(shared: Floats, variances: Floats, sums: Floats, fitted: Floats) -> None:
    """Move toward the slopes that the models have in common, as far as chance cannot explain."""
    shared[0] += (sums[0] - 0.1 * shared[0]) / (fitted[0] + 1)
    evidence, chance = 1e-300, 0.0
    for j in range(1, sums.size):
        evidence += (shared[j] * fitted[j] + sums[j]) ** 2 / variances[j]
        chance += fitted[j]
    kept = max(1 - chance / evidence, 0.0)
    for j in range(1, sums.size):
        # Half a step: correlated features all move at once, and would overshoot.
        shared[j] += 0.5 * (kept * (shared[j] + sums[j] / (fitted[j] + 1)) - shared[j])
