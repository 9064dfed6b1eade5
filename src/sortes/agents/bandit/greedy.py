"""Play each arm once, then always the best average so far.

There is no guarantee: an unlucky start hides the best arm for good, and regret is then linear.
"""

from dataclasses import dataclass
from typing import NamedTuple

from sortes.agents.bandit.common.empirical_means import EmpiricalMeans
from sortes.agents.bandit.common.probabilities import prob_largest
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng


@compiled
class GreedyState(NamedTuple):
    empirical: EmpiricalMeans

    def act(self, rng: Rng) -> int:
        return argmax(self.empirical.means, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.empirical.observe(arm, trials, total)

    def scores(self, rng: Rng) -> Floats:
        return self.empirical.means

    def probabilities(self, eligible: Ints) -> Floats:
        return prob_largest(self.empirical.means[eligible])


@dataclass(frozen=True)
class Greedy(Agent):
    """Plays each arm once, then the best average so far; it may never find the best arm."""

    def start(self, problem: BanditProblem) -> GreedyState:
        return GreedyState(EmpiricalMeans.create(problem.arms))
