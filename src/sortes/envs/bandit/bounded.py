"""Bandits that pay anything in [0, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.envs.bandit.arms import UNIFORM, ArmCount, Arms, GivenMeans, gaps_of
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng

_QUANTILES = (np.arange(512) + 0.5) / 512
_MAX_ARMS_INTEGRATED, _BISECTIONS = 100, 60


@compiled
class BetaReward(NamedTuple):
    concentration: float

    def draw(self, mean: float, rng: Rng) -> float:
        if not 1e-300 < mean < 1:
            return mean
        return rng.beta(self.concentration * mean, self.concentration * (1 - mean))


@dataclass(frozen=True)
class Bounded(GivenMeans):
    """Arms with the given means whose rewards follow Beta(c·mean, c·(1 - mean))."""

    means: Annotated[Sequence[float], Range(0, 1)]
    concentration: Annotated[float, Range(1e-4, 1e6)] = 4.0

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(BetaReward(self.concentration), self.means)

    def lai_robbins(self) -> float | None:
        """Σ Δᵢ / K_inf, the form for an agent that knows only that rewards lie in [0, 1]."""
        from scipy import special

        best = max(self.means)
        if best == 1 or len(self.means) > _MAX_ARMS_INTEGRATED:
            return None
        means, gaps = (column[:, np.newaxis] for column in gaps_of(self.means))
        shapes = self.concentration * means, self.concentration * (1 - means)
        rewards = np.where(means > 0, special.betaincinv(*shapes, _QUANTILES), 0.0)
        excess = np.minimum(rewards - rewards.mean(axis=1, keepdims=True) - gaps, 1 - best)
        # K_inf is the largest E ln(1 - λ(X - μ*)) over λ in [0, 1 / (1 - μ*)]. It is concave.
        low, high = np.zeros_like(gaps), np.full_like(gaps, (1 - 1e-9) / (1 - best))
        for _ in range(_BISECTIONS):
            slope = (low + high) / 2
            rising = (excess / (1 - slope * excess)).sum(axis=1, keepdims=True) < 0
            low, high = np.where(rising, slope, low), np.where(rising, high, slope)
        return float(np.sum(gaps.ravel() / np.log1p(-high * excess).mean(axis=1)))


@dataclass(frozen=True)
class RandomBounded(Environment):
    """Bounded arms whose means are drawn from U[0, 1] anew in each run."""

    arms: ArmCount = 10
    concentration: Annotated[float, Range(1e-4, 1e6)] = 4.0

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=self.arms, steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(BetaReward(self.concentration), np.zeros(self.arms), UNIFORM)
