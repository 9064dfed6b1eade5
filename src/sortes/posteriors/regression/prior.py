"""The prior that some linear regressions share, learned from all of them.

Each model's coefficients are N(shared, diag(variances)). A step up the marginal likelihood sets a
variance to the squares that it explains over the number that it fits (MacKay, 1992). The
variances have an inverse gamma prior, whose scale is learned in the same way. It follows the bulk
of the features, so that a few that matter lend no variance to many that do not.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import dot
from sortes.posteriors.regression.hyperparameters import RegressionHyperparameters
from sortes.posteriors.regression.standardizer import Stored


@compiled
class LinearPrior(NamedTuple):
    shared: Floats
    variances: Floats
    guess: float
    """The variance of a coefficient to start from, which counts as one observation."""
    tuned: RegressionHyperparameters

    @classmethod
    def create(cls, columns: int, guess: float, tuned: RegressionHyperparameters) -> Self:
        variances = np.full(columns, guess)
        variances[0] *= tuned.intercept_share
        return cls(np.zeros(columns), variances, guess, tuned)

    def stored(self) -> Stored:
        return {"prior_slopes": ("c", self.shared), "prior_variances": ("c", self.variances)}

    @compiled(inline=False)
    def learn(self, coef: Floats, cov_sqrt: Floats, work: Floats) -> float:
        """One step, from posteriors under this prior. Returns the number of coefficients fitted."""
        sums, fitted, squares, variances = work[0], work[1], work[2], self.variances
        all_fitted, precisions, scaled_squares, scaled_fitted = 0.0, 1e-300, 0.0, 0.0
        for j in range(variances.size):
            sums[j] = fitted[j] = squares[j] = 0.0
            for model in range(len(coef)):
                own = coef[model, j] - self.shared[j]
                sums[j] += own
                squares[j] += own * own
                fitted[j] += max(
                    1 - dot(cov_sqrt[model, j], cov_sqrt[model, j]) / variances[j], 0.0
                )
            all_fitted += fitted[j]
            if j > 0:
                precisions += 1 / variances[j]
                scaled_squares += squares[j] / variances[j]
                scaled_fitted += fitted[j] / variances[j]
        if len(coef) > 1:
            _learn_shared(self.shared, variances, sums, fitted)
        variances[0] = (squares[0] + self.tuned.intercept_share * self.guess) / (fitted[0] + 1)
        pooling, scale = self.tuned.variance_pooling, (variances.size - 1) / precisions
        typical = (scale * scaled_squares + self.guess) / (scale * scaled_fitted + 1)
        for j in range(1, variances.size):
            variances[j] = (squares[j] + pooling * typical) / (fitted[j] + pooling)
        return float(all_fitted)


@compiled(inline=False)
def _learn_shared(shared: Floats, variances: Floats, sums: Floats, fitted: Floats) -> None:
    """Move toward what the models have in common, as far as chance cannot explain it."""
    shared[0] += (sums[0] - 0.1 * shared[0]) / (fitted[0] + 1)
    evidence, by_chance = 1e-300, 0.0
    for j in range(1, sums.size):
        total = shared[j] * fitted[j] + sums[j]
        evidence += total * total / variances[j]
        by_chance += fitted[j]
    kept = max(1 - by_chance / evidence, 0.0)
    for j in range(1, sums.size):
        # Half a step: correlated features all move at once, and would overshoot.
        shared[j] += 0.5 * (kept * (shared[j] + sums[j] / (fitted[j] + 1)) - shared[j])
