"""Each arm's average reward, on which the agents without a posterior build."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng


@compiled
class Averages(NamedTuple):
    """By itself it plays greedily. An untried arm has an infinite mean, and so comes first."""

    means: Floats
    totals: Floats
    pulls: Floats
    rounds: Floats

    @classmethod
    def empty(cls, arms: int) -> Self:
        return cls(np.full(arms, math.inf), np.zeros(arms), np.zeros(arms), np.zeros(1))

    def scores(self, rng: Rng) -> Floats:
        return self.means

    def act(self, rng: Rng) -> int:
        return argmax(self.means, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.totals[arm] += total
        self.pulls[arm] += trials
        self.rounds[0] += trials
        self.means[arm] = self.totals[arm] / self.pulls[arm]
