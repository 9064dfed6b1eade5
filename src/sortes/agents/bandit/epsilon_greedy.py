"""Greedy play, with a uniformly random arm in a share of the rounds (Sutton and Barto, 2018).

A fixed share costs linear regret. With `decay` = cK/d² it is the εₙ-greedy of Auer, Cesa-Bianchi
and Fischer (2002), whose regret is logarithmic if d is at most the smallest gap and c is above 5.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortes.agents.bandit.common.empirical_means import Averages
from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng


@compiled
class Dithering(NamedTuple):
    averages: Averages
    noise: Floats
    epsilon: float
    decay: float

    def chance(self) -> float:
        return float(min(self.epsilon, self.decay / (self.averages.rounds[0] + 1)))

    def scores(self, rng: Rng) -> Floats:
        if rng.uniform() >= self.chance():
            return self.averages.means
        fill_normal(self.noise, rng)
        return self.noise

    def act(self, rng: Rng) -> int:
        if rng.uniform() < self.chance():
            return rng.integer(self.noise.size)
        return self.averages.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.averages.observe(arm, trials, total)


@dataclass(frozen=True)
class EpsilonGreedy(Agent):
    """Plays a random arm with chance epsilon, and otherwise the best average so far.

    With `decay`, the chance in round t is min(epsilon, decay / t).
    """

    epsilon: float = 0.1
    decay: float | None = None

    def __post_init__(self) -> None:
        self._set_validated(epsilon=checks.number("epsilon", self.epsilon, 0, 1))
        if self.decay is not None:
            self._set_validated(decay=checks.positive("decay", self.decay))

    def start(self, problem: BanditProblem) -> Dithering:
        arms = problem.arms
        return Dithering(Averages.empty(arms), np.zeros(arms), self.epsilon, self.decay or math.inf)
