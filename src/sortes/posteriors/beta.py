"""Beta posteriors for rewards in [0, 1]."""

from typing import NamedTuple

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.random.distributions import beta_lanes
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import Vec


@compiled
class Beta(NamedTuple):
    """Each arm's prior plus its successes, and its prior plus its failures."""

    alphas: Floats
    betas: Floats

    def sample_lanes(self, start: int, rng: Rng) -> Vec:
        return beta_lanes(self.alphas, self.betas, start, rng)

    def moments(self, arm: int) -> tuple[float, float]:
        """The mean and the variance."""
        size = self.alphas[arm] + self.betas[arm]
        mean = self.alphas[arm] / size
        return mean, mean * (self.betas[arm] / size) / (size + 1)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.alphas[arm] += total
        self.betas[arm] += trials - total


@compiled
def bernoulli_trial(reward: float, rng: Rng) -> float:
    """1 with probability `reward`, and otherwise 0. A reward of 0 or 1 takes no random draw."""
    return rng.bernoulli(reward) if reward * (1 - reward) > 0 else reward
