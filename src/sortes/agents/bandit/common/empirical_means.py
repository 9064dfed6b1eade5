"""Each arm's average reward, on which the agents without a posterior build."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled


@compiled
class EmpiricalMeans(NamedTuple):
    """An untried arm has an infinite mean, and so is played first."""

    means: Floats
    totals: Floats
    trials: Floats
    rounds: Floats

    @classmethod
    def create(cls, arms: int) -> Self:
        return cls(np.full(arms, math.inf), np.zeros(arms), np.zeros(arms), np.zeros(1))

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.totals[arm] += total
        self.trials[arm] += trials
        self.rounds[0] += trials
        self.means[arm] = self.totals[arm] / self.trials[arm]
