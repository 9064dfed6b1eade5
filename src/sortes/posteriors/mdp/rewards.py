"""Beliefs about the mean reward of each pair of an MDP."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, frozen
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class Rewards(NamedTuple):
    """Known means; or, on [low, high] rescaled to [0, 1], a Beta or a normal-gamma posterior.

    The Beta prior is uniform. The normal-gamma prior is that of Osband, Russo and Van Roy (2013):
    a mean and a variance of 1, worth one observation.
    """

    known: Floats
    """Empty where the means are learned."""
    low: float
    width: float
    normal: bool

    @classmethod
    def within(
        cls, reward_range: tuple[float, float], known: Floats | None = None, normal: bool = False
    ) -> Self:
        """An unbounded range is not rescaled, and always gets the normal-gamma posterior."""
        low, high = map(float, reward_range)
        means = frozen(np.array([] if known is None else known, np.float64).ravel())
        if math.isinf(high - low):
            return cls(means, 0.0, 1.0, True)
        return cls(means, low, high - low or 1.0, normal)

    @compiled(inline=False)
    def sample(self, counts: TransitionCounts, pair: int, rng: Rng) -> float:
        if self.known.size:
            return float(self.known[pair])
        visits = counts.visits[pair]
        mean = (counts.reward_means[pair] - self.low) / self.width
        if not self.normal:
            successes = visits * min(max(mean, 0.0), 1.0)
            return self.low + self.width * rng.beta(1 + successes, 1 + visits - successes)
        weight = visits + 1
        squares = counts.reward_squares[pair] / self.width**2 + visits / weight * (mean - 1) ** 2
        variance = (1 + squares / 2) / rng.gamma(1 + visits / 2)
        draw = (visits * mean + 1) / weight + rng.normal() * math.sqrt(variance / weight)
        return float(self.low + self.width * draw)
