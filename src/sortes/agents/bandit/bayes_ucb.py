"""Bayes-UCB (Kaufmann, Cappé and Garivier, 2012): play the largest posterior quantile.

In round t of T the quantile is 1 - 1/(t (ln T)^c), from a uniform prior. With c ≥ 5 it meets the
Lai-Robbins bound on Bernoulli arms. The default is c = 0, as in the paper's experiments. A reward
inside (0, 1) counts as a Bernoulli trial, as it does for beta-thompson.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.bandit.common.index_policy import LazyIndexPolicy
from sortes.agents.bandit.common.probabilities import prob_largest
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import beta_upper_quantile
from sortes.posteriors.beta import Beta, bernoulli_trial


@compiled
class BayesUCBState(NamedTuple):
    posterior: Beta
    policy: LazyIndexPolicy
    horizon_factor: float
    """(ln T)^c"""

    def act(self, rng: Rng) -> int:
        return self.policy.argmax(self, rng)

    @compiled(inline=False)
    def index_at(self, arm: int, rounds: float) -> float:
        tail = 1 / ((rounds + 1) * self.horizon_factor)
        return beta_upper_quantile(self.posterior.alphas[arm], self.posterior.betas[arm], tail)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, bernoulli_trial(reward, rng))

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.posterior.observe(arm, trials, total)
        self.policy.advance(arm, trials)

    def scores(self, rng: Rng) -> Floats:
        return self.policy.all_indexes(self)

    def probabilities(self, eligible: Ints) -> Floats:
        return prob_largest(self.policy.all_indexes(self)[eligible])


@dataclass(frozen=True)
class BayesUCB(Agent):
    """Plays the largest 1 - 1/t quantile of the Beta posteriors, for rewards in [0, 1]."""

    name: ClassVar[str] = "bayes-ucb"

    c: Annotated[float, Range(0, 100)] = 0.0

    def start(self, problem: BanditProblem) -> BayesUCBState:
        problem.require_unit_rewards(self.name)
        if self.c > 0 and problem.steps is None:
            raise InputError("bayes-ucb with c above 0 needs a run of known length")
        horizon_factor = max(math.log(problem.steps or 1), 1.0) ** self.c
        prior = Beta(np.ones(problem.arms), np.ones(problem.arms))
        return BayesUCBState(prior, LazyIndexPolicy.create(problem.arms), horizon_factor)
