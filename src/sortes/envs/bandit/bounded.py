"""Bandits that pay anything in [0, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.jit import compiled
from sortes.envs.bandit.arms import UNIFORM, Arms, check_arms, check_means, gaps_of
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng

_QUANTILES = (np.arange(512) + 0.5) / 512
_MOST_ARMS_INTEGRATED, _BISECTIONS = 100, 60


@compiled
class BetaNoise(NamedTuple):
    concentration: float

    def draw(self, mean: float, rng: Rng) -> float:
        if not 0 < mean < 1:
            return mean
        return rng.beta(self.concentration * mean, self.concentration * (1 - mean))


@dataclass(frozen=True)
class Bounded(Environment):
    """Arms with the given means whose rewards follow Beta(c·mean, c·(1 - mean))."""

    means: Sequence[float]
    concentration: float = 4.0

    def __post_init__(self) -> None:
        self._set_validated(
            means=check_means(self.means, 0, 1),
            concentration=_check_concentration(self.concentration),
        )

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.fixed(BetaNoise(self.concentration), self.means)

    def lai_robbins(self) -> float | None:
        """Σ Δᵢ / K_inf, the form for an agent that knows only that rewards lie in [0, 1]."""
        from scipy import special

        best = max(self.means)
        if best == 1 or len(self.means) > _MOST_ARMS_INTEGRATED:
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

    arms: int = 10
    concentration: float = 4.0

    def __post_init__(self) -> None:
        self._set_validated(
            arms=check_arms(self.arms), concentration=_check_concentration(self.concentration)
        )

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=self.arms, steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.random(BetaNoise(self.concentration), self.arms, UNIFORM)


def _check_concentration(concentration: float) -> float:
    return checks.number("concentration", concentration, 1e-4, 1e6)
