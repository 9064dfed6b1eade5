"""Top-two Thompson sampling (Russo, 2016), which seeks the best arm, not the least regret.

Sample a leader as Thompson sampling does, and play it with probability β. Otherwise sample again
until another arm is on top, and play that challenger.

Departure: as the posterior settles, that takes ever longer. After 32 samples the challenger is the
arm fewest standard deviations behind the leader, much as in T3C (Shang, de Heide, Kaufmann, Ménard
and Valko, 2020). That is the arm which further samples would almost always give.
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from sortes.agents.bandit.beta_thompson import BetaThompson, BetaThompsonState
from sortes.agents.bandit.gaussian_thompson import GaussianThompson, GaussianThompsonState
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng

_MAX_SAMPLES = 32
# The prior for unbounded rewards is this many times as wide as their noise.
_PRIOR_WIDTH = 1e6


@compiled
class TopTwoState(NamedTuple):
    thompson: BetaThompsonState | GaussianThompsonState
    beta: float

    def act(self, rng: Rng) -> int:
        leader = self.thompson.act(rng)
        if rng.uniform() < self.beta:
            return leader
        for _ in range(_MAX_SAMPLES):
            challenger = self.thompson.act(rng)
            if challenger != leader:
                return challenger
        return self.closest_to(leader, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.thompson.update(arm, reward, rng)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.thompson.observe(arm, trials, total)

    def closest_to(self, leader: int, rng: Rng) -> int:
        posterior, z = self.thompson.posterior, self.thompson.theta
        leader_mean, leader_variance = posterior.moments(leader)
        for arm in range(z.size):
            mean, variance = posterior.moments(arm)
            z[arm] = (mean - leader_mean) / math.sqrt(variance + leader_variance)
        z[leader] = -math.inf
        return argmax(z, rng)


@dataclass(frozen=True)
class TopTwoThompson(Agent):
    """Seeks the best arm quickly, by playing a challenger in a share 1 - beta of the rounds.

    Rewards in [0, 1] get Beta posteriors. Others get Gaussian ones, for noise of known `sd`.
    """

    beta: Annotated[float, Range(0, 1)] = 0.5
    sd: Annotated[float, Range(1e-40, 1e40)] = 1.0

    def start(self, problem: BanditProblem) -> TopTwoState:
        low, high = problem.reward_range
        if low >= 0 and high <= 1:
            return TopTwoState(BetaThompson().start(problem), self.beta)
        gaussian = GaussianThompson(self.sd, prior_sd=_PRIOR_WIDTH * self.sd)
        return TopTwoState(gaussian.start(problem), self.beta)
