"""KL-UCB (Garivier and Cappé, 2011): play the largest q with n·KL(mean ‖ q) ≤ ln t + c ln ln t.

With c = 3 it meets the Lai-Robbins bound on Bernoulli arms, and the same upper bound holds for any
rewards in [0, 1]. The default is c = 0, which the paper recommends in practice.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from sortes.agents.bandit.common.empirical_means import Averages
from sortes.agents.bandit.common.index_policy import Indexing
from sortes.core import checks
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import kl_upper_bound


@compiled
class KLBounds(NamedTuple):
    averages: Averages
    c: float

    @compiled(inline=False)
    def index_at(self, arm: int, rounds: float) -> float:
        if self.averages.pulls[arm] == 0:
            return math.inf
        level = math.log(max(rounds, 1.0))
        if self.c > 0 and level > 1:
            level += self.c * math.log(level)
        return kl_upper_bound(self.averages.means[arm], level / self.averages.pulls[arm], 1e-6)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.averages.observe(arm, trials, total)


@dataclass(frozen=True)
class KLUCB(Agent):
    """Plays the largest upper bound by Bernoulli divergence, for rewards in [0, 1]."""

    name: ClassVar[str] = "kl-ucb"

    c: float = 0.0

    def __post_init__(self) -> None:
        self._set_validated(c=checks.number("c", self.c, 0, 100))

    def start(self, problem: BanditProblem) -> Indexing:
        problem.require_unit_rewards(self.name)
        return Indexing.start(KLBounds(Averages.empty(problem.arms), self.c), problem.arms)
