"""Greedy play, with a uniformly random arm in a share of the rounds (Sutton and Barto, 2018).

A fixed share costs linear regret. With `decay` = cK/d² it is the εₙ-greedy of Auer, Cesa-Bianchi
and Fischer (2002), whose regret is logarithmic if d is at most the smallest gap and c is above 5.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from sortes.agents.bandit.common.empirical_means import EmpiricalMeans
from sortes.agents.bandit.common.probabilities import prob_largest
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Positive, Range
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.arrays import argmax
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng


@compiled
class EpsilonGreedyState(NamedTuple):
    empirical: EmpiricalMeans
    random_scores: Floats
    epsilon: float
    decay: float

    def act(self, rng: Rng) -> int:
        if rng.uniform() < self.current_epsilon():
            return rng.integer(self.random_scores.size)
        return argmax(self.empirical.means, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def current_epsilon(self) -> float:
        return float(min(self.epsilon, self.decay / (self.empirical.rounds[0] + 1)))

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.empirical.observe(arm, trials, total)

    def scores(self, rng: Rng) -> Floats:
        if rng.uniform() >= self.current_epsilon():
            return self.empirical.means
        fill_normal(self.random_scores, rng)
        return self.random_scores

    def probabilities(self, eligible: Ints) -> Floats:
        epsilon, greedy = self.current_epsilon(), prob_largest(self.empirical.means[eligible])
        return epsilon / eligible.size + (1 - epsilon) * greedy

    def state_dict(self) -> dict[str, Any]:
        return {"empirical": self.empirical}


@dataclass(frozen=True)
class EpsilonGreedy(Agent):
    """Plays a random arm with probability epsilon, and otherwise the best average so far.

    With `decay`, the probability in round t is min(epsilon, decay / t).
    """

    epsilon: Annotated[float, Range(0, 1)] = 0.1
    decay: Annotated[float | None, Positive()] = None

    def start(self, problem: BanditProblem) -> EpsilonGreedyState:
        empirical, scores = EmpiricalMeans.create(problem.arms), np.zeros(problem.arms)
        return EpsilonGreedyState(empirical, scores, self.epsilon, self.decay or math.inf)
