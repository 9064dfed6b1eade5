"""Thompson sampling with Gaussian priors (Agrawal and Goyal, 2013)."""

from dataclasses import dataclass

import numpy as np

from sortes.agents.bandit.common.thompson_sampling import Sampling
from sortes.core import checks
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.posteriors.gaussian import Gaussian


@dataclass(frozen=True)
class GaussianThompson(Agent):
    """Thompson sampling with a N(prior_mean, prior_sd²) prior and noise of known sd."""

    sd: float = 1.0
    prior_mean: float = 0.0
    prior_sd: float = 1.0

    def __post_init__(self) -> None:
        self._set_validated(
            sd=checks.number("sd", self.sd, 1e-50, 1e50),
            prior_mean=checks.number("prior_mean", self.prior_mean, -1e50, 1e50),
            prior_sd=checks.number("prior_sd", self.prior_sd, 1e-50, 1e50),
        )

    def start(self, problem: BanditProblem) -> Sampling:
        weights = np.full(problem.arms, (self.sd / self.prior_sd) ** 2)
        return Sampling(
            Gaussian(self.prior_mean * weights, weights, self.sd), np.zeros(problem.arms)
        )
