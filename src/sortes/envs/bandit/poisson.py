"""Bandits that pay counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sortes.core.checks import MAX_COUNT
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.envs.bandit.arms import Arms, GivenMeans, gaps_of
from sortes.interfaces.bandit import BanditProblem
from sortes.numerics.random.rng import Rng


@compiled
class PoissonReward(NamedTuple):
    def draw(self, mean: float, rng: Rng) -> float:
        return float(rng.poisson(mean))


@dataclass(frozen=True)
class Poisson(GivenMeans):
    """Arms that pay Poisson counts with the given means."""

    means: Annotated[Sequence[float], Range(0, MAX_COUNT)]

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), reward_range=(0.0, math.inf), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(PoissonReward(), self.means)

    def lai_robbins(self) -> float:
        """Σ Δᵢ / KL(μᵢ ‖ μ*), for an agent that knows the rewards to be Poisson."""
        from scipy.special import xlog1py

        worse, gaps = gaps_of(self.means)
        return float(np.sum(gaps / (gaps + xlog1py(worse, -gaps / max(self.means)))))
