"""Bandits whose rewards have tails that fall as a power, so that outliers rule their sums."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.envs.bandit.arms import LARGEST_SETTING, Arms, GivenMeans
from sortes.interfaces.bandit import BanditProblem
from sortes.numerics.random.rng import Rng

# The mean exists only above 1. Nearer to 1 than this, it hangs on draws too rare for a float64.
_TAIL_INDEX = Range(1.2, 1e6)


@compiled
class ParetoReward(NamedTuple):
    shape: float

    def draw(self, mean: float, rng: Rng) -> float:
        return mean * (1 - 1 / self.shape) * math.exp(rng.exponential() / self.shape)


@dataclass(frozen=True)
class Pareto(GivenMeans):
    """Arms with the given means and Pareto rewards; up to a shape of 2 the variance is infinite."""

    means: Annotated[Sequence[float], Range(0, LARGEST_SETTING)]
    shape: Annotated[float, _TAIL_INDEX] = 2.5

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), reward_range=(0.0, math.inf), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(ParetoReward(self.shape), self.means)


@compiled
class StudentTReward(NamedTuple):
    df: float
    scale: float

    def draw(self, mean: float, rng: Rng) -> float:
        return mean + self.scale * rng.normal() * math.sqrt(self.df / 2 / rng.gamma(self.df / 2))


@dataclass(frozen=True)
class StudentT(GivenMeans):
    """Arms with the given means, and noise from Student's t with `df` degrees of freedom."""

    means: Annotated[Sequence[float], Range(-LARGEST_SETTING, LARGEST_SETTING)]
    df: Annotated[float, _TAIL_INDEX] = 3.0
    scale: Annotated[float, Range(0, LARGEST_SETTING)] = 1.0

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), reward_range=(-math.inf, math.inf), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(StudentTReward(self.df, self.scale), self.means)
