"""Posteriors for the mean reward of each state-action pair."""

import math
from typing import NamedTuple, Self

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class RewardPosterior(NamedTuple):
    """Known means; or a Beta or a normal-gamma posterior, of rewards rescaled to [0, 1].

    The Beta prior is uniform. The normal-gamma prior is that of Osband, Russo and Van Roy (2013):
    a mean and a variance of 1, with the weight of one observation.
    """

    scale: RewardScale
    normal_gamma: bool

    @classmethod
    def create(
        cls,
        reward_range: tuple[float, float],
        known: Floats | None = None,
        normal_gamma: bool = False,
    ) -> Self:
        """Rewards with no bounded range always get the normal-gamma posterior."""
        low, high = reward_range
        return cls(RewardScale.create(reward_range, known), normal_gamma or math.isinf(high - low))

    @compiled(inline=False)
    def sample(self, counts: TransitionCounts, pair: int, rng: Rng) -> float:
        scale = self.scale
        if scale.knows():
            return float(scale.known[pair])
        n, mean = counts.visits[pair], scale.to_unit(counts.reward_means[pair])
        if not self.normal_gamma:
            successes = n * min(max(mean, 0.0), 1.0)
            return scale.from_unit(rng.beta(1 + successes, 1 + n - successes))
        sum_sq_dev = counts.reward_squares[pair] / scale.width**2 + n / (n + 1) * (mean - 1) ** 2
        variance = (1 + sum_sq_dev / 2) / rng.gamma(1 + n / 2)
        sample = (n * mean + 1) / (n + 1) + rng.normal() * math.sqrt(variance / (n + 1))
        return scale.from_unit(sample)
