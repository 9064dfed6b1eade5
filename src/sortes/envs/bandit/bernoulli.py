"""Bandits that pay 0 or 1."""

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


@compiled
class BernoulliReward(NamedTuple):
    def draw(self, mean: float, rng: Rng) -> float:
        return rng.bernoulli(mean)

    def reward_sums(self, mean: float, trials: int, rng: Rng) -> tuple[float, float]:
        successes = self.reward_total(mean, trials, rng)
        return successes, successes * (trials - successes) / trials

    def reward_total(self, mean: float, trials: int, rng: Rng) -> float:
        return float(rng.binomial(trials, mean))

    def reward_spread(self, mean: float) -> tuple[float, float]:
        return mean * (1 - mean), mean if mean < 1 else 0.0


@dataclass(frozen=True)
class Bernoulli(GivenMeans):
    """Arms that pay 1 with the given probabilities, and otherwise 0."""

    means: Annotated[Sequence[float], Range(0, 1)]

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), binary=True, steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(BernoulliReward(), self.means)

    def lai_robbins(self) -> float:
        """Σ Δᵢ / KL(μᵢ ‖ μ*)."""
        worse, gaps = gaps_of(self.means)
        best = max(self.means)
        with np.errstate(divide="ignore", invalid="ignore"):
            on_success = np.where(worse > 0, worse * np.log1p(-gaps / best), 0.0)
            return float(np.sum(gaps / (on_success + (1 - worse) * np.log1p(gaps / (1 - best)))))


@dataclass(frozen=True)
class RandomBernoulli(Environment):
    """Bernoulli arms whose means are drawn from U[0, 1] anew in each run."""

    arms: ArmCount = 10

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=self.arms, binary=True, steps=steps)

    def start(self, steps: int) -> Arms:
        return Arms.create(BernoulliReward(), np.zeros(self.arms), UNIFORM)
