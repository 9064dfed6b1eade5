"""Rewards rescaled to [0, 1], the range for which priors, widths and bonuses are published."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, frozen
from sortes.core.jit import compiled


@compiled
class RewardScale(NamedTuple):
    """What an agent is told of the rewards: their range, and perhaps their means."""

    low: float
    width: float
    known: Floats
    """Each pair's mean reward, as it is paid; empty where the means are learned."""

    @classmethod
    def create(cls, reward_range: tuple[float, float], known: Floats | None = None) -> Self:
        """An unbounded range is not rescaled."""
        low, high = map(float, reward_range)
        means = frozen(np.array([] if known is None else known, np.float64).ravel())
        return (
            cls(0.0, 1.0, means) if math.isinf(high - low) else cls(low, high - low or 1.0, means)
        )

    def knows(self) -> bool:
        return self.known.size > 0

    def to_unit(self, reward: float) -> float:
        return (reward - self.low) / self.width

    def from_unit(self, reward: float) -> float:
        return self.low + self.width * reward

    def to_learn(self, pair: int, reward: float) -> float:
        """The reward on [0, 1], or in its place the pair's mean where that is known."""
        return self.to_unit(self.known[pair] if self.knows() else reward)
