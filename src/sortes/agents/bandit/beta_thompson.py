"""Thompson sampling with Beta priors (Thompson, 1933; Agrawal and Goyal, 2012)."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from sortes.agents.bandit.common.probabilities import prob_largest_beta
from sortes.core.arrays import Floats, Ints
from sortes.core.checks import MAX_COUNT
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.distributions import argmax_of_samples
from sortes.numerics.random.rng import Rng
from sortes.posteriors.beta import Beta, bernoulli_trial


@compiled
class BetaThompsonState(NamedTuple):
    posterior: Beta
    theta: Floats

    def act(self, rng: Rng) -> int:
        """Sample θᵢ from Beta(alpha + Sᵢ, beta + Fᵢ) for each arm, and play the largest."""
        return argmax_of_samples(self.posterior, self.theta, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        """A Bernoulli trial that succeeds with probability `reward` adds to Sᵢ or to Fᵢ."""
        success = bernoulli_trial(reward, rng)
        self.posterior.alphas[arm] += success
        self.posterior.betas[arm] += 1 - success

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.posterior.observe(arm, trials, total)

    def scores(self, rng: Rng) -> Floats:
        self.act(rng)
        return self.theta

    def probabilities(self, eligible: Ints) -> Floats:
        return prob_largest_beta(self.posterior.alphas[eligible], self.posterior.betas[eligible])

    def set_prior(self, arms: Ints, first: Floats, second: Floats, real: bool) -> bool:
        self.posterior.alphas[arms], self.posterior.betas[arms] = first, second
        return not real

    def state_dict(self) -> dict[str, Any]:
        return {"posterior": self.posterior}


@dataclass(frozen=True)
class BetaThompson(Agent):
    """Thompson sampling with a Beta(alpha, beta) prior, for rewards in [0, 1]."""

    alpha: Annotated[float, Range(1e-100, MAX_COUNT)] = 1.0
    beta: Annotated[float, Range(1e-100, MAX_COUNT)] = 1.0

    def start(self, problem: BanditProblem) -> BetaThompsonState:
        problem.require_unit_rewards(self.name)
        prior = Beta(np.full(problem.arms, self.alpha), np.full(problem.arms, self.beta))
        return BetaThompsonState(prior, np.zeros(problem.arms))
