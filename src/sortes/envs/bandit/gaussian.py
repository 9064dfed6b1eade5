"""Bandits that pay their mean plus Gaussian noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.envs.bandit.arms import (
    LARGEST_SETTING,
    NORMAL,
    ArmCount,
    Arms,
    GivenMeans,
    gaps_of,
)
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng


@compiled
class GaussianReward(NamedTuple):
    sd: float

    def draw(self, mean: float, rng: Rng) -> float:
        return mean + self.sd * rng.normal()

    def reward_sums(self, mean: float, trials: int, rng: Rng) -> tuple[float, float]:
        """The squared deviations are chi-squared, and independent of the total."""
        chi_squared = 2 * rng.gamma((trials - 1) / 2) if trials > 1 else 0.0
        return self.reward_total(mean, trials, rng), self.sd**2 * chi_squared

    def reward_total(self, mean: float, trials: int, rng: Rng) -> float:
        return trials * mean + self.sd * math.sqrt(trials) * rng.normal()

    def reward_spread(self, mean: float) -> tuple[float, float]:
        """Gaussian noise meets Bernstein's inequality with the variance alone."""
        return self.sd**2, 0.0


@dataclass(frozen=True)
class Gaussian(GivenMeans):
    """Arms with the given means and Gaussian noise."""

    means: Annotated[Sequence[float], Range(-LARGEST_SETTING, LARGEST_SETTING)]
    sd: Annotated[float, Range(0, LARGEST_SETTING)] = 1.0

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), reward_range=(-math.inf, math.inf), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(GaussianReward(self.sd), self.means)

    def lai_robbins(self) -> float:
        return float(np.sum(2 * self.sd**2 / gaps_of(self.means)[1]))


@dataclass(frozen=True)
class RandomGaussian(Environment):
    """Gaussian arms whose means are drawn from N(0, 1) anew in each run."""

    arms: ArmCount = 10
    sd: Annotated[float, Range(0, LARGEST_SETTING)] = 1.0

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=self.arms, reward_range=(-math.inf, math.inf), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(GaussianReward(self.sd), np.zeros(self.arms), NORMAL)
