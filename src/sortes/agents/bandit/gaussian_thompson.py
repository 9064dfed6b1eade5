"""Thompson sampling with Gaussian priors (Agrawal and Goyal, 2013)."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from sortes.agents.bandit.common.probabilities import prob_largest_normal
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.distributions import argmax_of_samples
from sortes.numerics.random.rng import Rng
from sortes.posteriors.gaussian import Gaussian


@compiled
class GaussianThompsonState(NamedTuple):
    posterior: Gaussian
    theta: Floats

    def act(self, rng: Rng) -> int:
        """Sample θᵢ from N(totalᵢ / weightᵢ, sd² / weightᵢ) for each arm, and play the largest.

        Under the default prior, the weight is nᵢ + 1.
        """
        return argmax_of_samples(self.posterior, self.theta, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.posterior.totals[arm] += reward
        self.posterior.weights[arm] += 1

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.posterior.observe(arm, trials, total)

    def scores(self, rng: Rng) -> Floats:
        self.act(rng)
        return self.theta

    def probabilities(self, eligible: Ints) -> Floats:
        totals, weights, sd = self.posterior
        return prob_largest_normal((totals / weights)[eligible], sd / np.sqrt(weights[eligible]))

    def set_prior(self, arms: Ints, first: Floats, second: Floats, real: bool) -> bool:
        totals, weights, sd = self.posterior
        weights[arms] = (sd / second) ** 2
        totals[arms] = first * weights[arms]
        return real

    def state_dict(self) -> dict[str, Any]:
        return {"posterior": self.posterior}


@dataclass(frozen=True)
class GaussianThompson(Agent):
    """Thompson sampling with a N(prior_mean, prior_sd²) prior and noise of known sd."""

    sd: Annotated[float, Range(1e-50, 1e50)] = 1.0
    prior_mean: Annotated[float, Range(-1e50, 1e50)] = 0.0
    prior_sd: Annotated[float, Range(1e-50, 1e50)] = 1.0

    def start(self, problem: BanditProblem) -> GaussianThompsonState:
        weights = np.full(problem.arms, (self.sd / self.prior_sd) ** 2)
        prior = Gaussian(self.prior_mean * weights, weights, self.sd)
        return GaussianThompsonState(prior, np.zeros(problem.arms))
