"""KL-UCB (Garivier and Cappé, 2011): play the largest q with n·KL(mean ‖ q) ≤ ln t + c ln ln t.

With c = 3 it meets the Lai-Robbins bound on Bernoulli arms, and the same upper bound holds for any
rewards in [0, 1]. The default is c = 0, which the paper recommends in practice.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from sortes.agents.bandit.common.empirical_means import EmpiricalMeans
from sortes.agents.bandit.common.index_policy import LazyIndexPolicy
from sortes.agents.bandit.common.probabilities import prob_largest
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import kl_upper_bound


@compiled
class KLUCBState(NamedTuple):
    empirical: EmpiricalMeans
    policy: LazyIndexPolicy
    c: float

    def act(self, rng: Rng) -> int:
        return self.policy.argmax(self, rng)

    @compiled(inline=False)
    def index_at(self, arm: int, rounds: float) -> float:
        mean, n = self.empirical.means[arm], self.empirical.trials[arm]
        if n == 0:
            return math.inf
        level = math.log(max(rounds, 1.0))
        if self.c > 0 and level > 1:
            level += self.c * math.log(level)
        return kl_upper_bound(mean, level / n, 1e-6)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.empirical.observe(arm, trials, total)
        self.policy.advance(arm, trials)

    def scores(self, rng: Rng) -> Floats:
        return self.policy.all_indexes(self)

    def probabilities(self, eligible: Ints) -> Floats:
        return prob_largest(self.policy.all_indexes(self)[eligible])


@dataclass(frozen=True)
class KLUCB(Agent):
    """Plays the largest upper bound by Bernoulli divergence, for rewards in [0, 1]."""

    name: ClassVar[str] = "kl-ucb"

    c: Annotated[float, Range(0, 100)] = 0.0

    def start(self, problem: BanditProblem) -> KLUCBState:
        problem.require_unit_rewards(self.name)
        arms = problem.arms
        return KLUCBState(EmpiricalMeans.create(arms), LazyIndexPolicy.create(arms), self.c)
