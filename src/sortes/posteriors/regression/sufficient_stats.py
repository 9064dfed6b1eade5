"""The sufficient statistics of linear regressions, in the users' own units."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import axpy, dot
from sortes.numerics.cholesky import add_rows
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store
from sortes.posteriors.regression.standardizer import Standardizer, Stored


@compiled
class SufficientStats(NamedTuple):
    """Each model's total weight, column means, and sums of products about those means.

    Sums about the running mean (Welford's) lose nothing to a large offset, as in a timestamp.
    """

    weights: Floats
    means: Floats
    products: Floats
    gaps: Floats

    @classmethod
    def create(cls, models: int, columns: int) -> Self:
        shape = models, columns
        return cls(
            np.zeros(models), np.zeros(shape), np.zeros((*shape, columns)), np.zeros(columns)
        )

    def stored(self) -> Stored:
        return {
            "weights": ("m", self.weights),
            "means": ("mc", self.means),
            "products": ("mcc", self.products),
        }

    def add(self, model: int, entry: Floats, weight: float) -> None:
        before, means = self.weights[model], self.means[model]
        self.weights[model] += weight
        share = weight / self.weights[model]
        for j in range(entry.size):
            self.gaps[j] = entry[j] - means[j]
            means[j] += self.gaps[j] * share
        for j in range(entry.size):
            axpy(self.products[model, j], before * share * self.gaps[j], self.gaps)

    @compiled(inline=False)
    def forget(self, kept: float) -> None:
        for model in range(self.weights.size):
            self.weights[model] *= kept
            for i in range(self.gaps.size):
                for j in range(self.gaps.size):
                    self.products[model, i, j] *= kept

    @compiled(inline=False)
    def residuals(
        self, model: int, standardizer: Standardizer, coef: Floats, gradient: Floats
    ) -> float:
        """For standardised rows z and the residuals e of `coef`: write Σze, and return Σe²."""
        weight, mean, factors = self.weights[model], self.gaps, standardizer.factors
        # A residual is this combination of the columns, less a constant.
        for j in range(gradient.size):
            mean[j], gradient[j] = factors[j] * (-coef[j] if j else 1.0), 0.0
        add_rows(gradient, 1.0, mean, self.products[model], 0)
        squares, gradient[0] = dot(mean, gradient), 0.0
        standardizer.standardise(self.means[model, 1:], mean)
        offset = standardizer.to_score(self.means[model, 0]) - dot(mean, coef)
        for j in range(gradient.size):
            gradient[j] = gradient[j] * factors[j] + weight * offset * mean[j]
        return float(squares + weight * offset * offset)

    @compiled(inline=False)
    def gram(self, model: int, standardizer: Standardizer, noise: float, out: Floats) -> None:
        """Write the upper triangle of Σzz′ / noise, for standardised rows z."""
        mean, factors = self.gaps, standardizer.factors
        standardizer.standardise(self.means[model, 1:], mean)
        for i in range(mean.size):
            outer, inner = self.weights[model] * mean[i] / noise, factors[i] / noise if i else 0.0
            for start in range(i, mean.size, SIMD_WIDTH):
                products = load(self.products[model, i], start, 0.0) * load(factors, start, 0.0)
                store(out[i], start, inner * products + outer * load(mean, start, 0.0))
