"""Bandits that pay their mean plus Gaussian noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.jit import compiled
from sortes.envs.bandit.arms import LARGEST_SETTING, NORMAL, Arms, check_arms, check_means, gaps_of
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng


@compiled
class NormalNoise(NamedTuple):
    sd: float

    def draw(self, mean: float, rng: Rng) -> float:
        return mean + self.sd * rng.normal()

    def total(self, mean: float, pulls: int, rng: Rng) -> float:
        return pulls * mean + self.sd * math.sqrt(pulls) * rng.normal()

    def spread(self, mean: float) -> tuple[float, float]:
        """Gaussian noise meets Bernstein's inequality with the variance alone."""
        return self.sd**2, 0.0


@dataclass(frozen=True)
class Gaussian(Environment):
    """Arms with the given means and Gaussian noise."""

    means: Sequence[float]
    sd: float = 1.0

    def __post_init__(self) -> None:
        self._set_validated(
            means=check_means(self.means, -LARGEST_SETTING, LARGEST_SETTING),
            sd=checks.number("sd", self.sd, 0, LARGEST_SETTING),
        )

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), reward_range=(-math.inf, math.inf), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.fixed(NormalNoise(self.sd), self.means)

    def lai_robbins(self) -> float:
        return float(np.sum(2 * self.sd**2 / gaps_of(self.means)[1]))


@dataclass(frozen=True)
class RandomGaussian(Environment):
    """Gaussian arms whose means are drawn from N(0, 1) anew in each run."""

    arms: int = 10
    sd: float = 1.0

    def __post_init__(self) -> None:
        self._set_validated(
            arms=check_arms(self.arms), sd=checks.number("sd", self.sd, 0, LARGEST_SETTING)
        )

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=self.arms, reward_range=(-math.inf, math.inf), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.random(NormalNoise(self.sd), self.arms, NORMAL)
