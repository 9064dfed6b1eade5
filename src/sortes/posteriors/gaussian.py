"""Gaussian posteriors for rewards of known noise."""

from typing import NamedTuple

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import Vec, load, multiply_add, sqrt


@compiled
class Gaussian(NamedTuple):
    """Each arm's mean is N(total / weight, sd² / weight). Both sums include the prior."""

    totals: Floats
    weights: Floats
    sd: float

    def sample_lanes(self, start: int, rng: Rng) -> Vec:
        weight = load(self.weights, start, 1.0)
        noise = self.sd * rng.normal_lanes(self.weights.size - start)
        # Written so that the root and the division run side by side.
        return multiply_add(noise, sqrt(weight), load(self.totals, start, 0.0)) * (1.0 / weight)

    def moments(self, arm: int) -> tuple[float, float]:
        """The mean and the variance."""
        return self.totals[arm] / self.weights[arm], self.sd**2 / self.weights[arm]

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.totals[arm] += total
        self.weights[arm] += trials
