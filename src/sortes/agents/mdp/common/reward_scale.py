"""Rewards moved onto [0, 1], the range for which published widths and bonuses are stated."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.mdp import MDPProblem


@compiled
class UnitScale(NamedTuple):
    low: float
    width: float
    known: Floats
    """Each pair's mean reward, on [0, 1]; empty where the means are learned."""

    @classmethod
    def of(cls, problem: MDPProblem, agent: str) -> Self:
        low, high = map(float, problem.reward_range)
        if not math.isfinite(high - low):
            raise InputError(f"{agent} needs a bounded range of rewards; try opsrl")
        width = high - low or 1.0
        means = np.array([] if problem.rewards is None else problem.rewards, np.float64)
        return cls(low, width, frozen((means.ravel() - low) / width))

    def knows(self) -> bool:
        return self.known.size > 0

    def to_unit(self, reward: float) -> float:
        return (reward - self.low) / self.width

    def to_learn(self, pair: int, reward: float) -> float:
        """The reward on [0, 1], or in its place the pair's mean where that is known."""
        return float(self.known[pair]) if self.knows() else self.to_unit(reward)
