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

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        """A reward inside (0, 1) counts as one trial that succeeds with that chance."""
        self.observe(arm, 1.0, rng.bernoulli(reward) if reward * (1 - reward) > 0 else reward)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.alphas[arm] += total
        self.betas[arm] += trials - total
