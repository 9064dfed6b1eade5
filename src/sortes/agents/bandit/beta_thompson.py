"""Thompson sampling with Beta priors (Thompson, 1933; Agrawal and Goyal, 2012)."""

from dataclasses import dataclass

import numpy as np

from sortes.agents.bandit.common.thompson_sampling import Sampling
from sortes.core import checks
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.posteriors.beta import Beta


@dataclass(frozen=True)
class BetaThompson(Agent):
    """Thompson sampling with a Beta(alpha, beta) prior, for rewards in [0, 1]."""

    alpha: float = 1.0
    beta: float = 1.0

    def __post_init__(self) -> None:
        self._set_validated(
            alpha=checks.number("alpha", self.alpha, 1e-100, checks.MAX_COUNT),
            beta=checks.number("beta", self.beta, 1e-100, checks.MAX_COUNT),
        )

    def start(self, problem: BanditProblem) -> Sampling:
        problem.require_unit_rewards(self.name)
        prior = Beta(np.full(problem.arms, self.alpha), np.full(problem.arms, self.beta))
        return Sampling(prior, np.zeros(problem.arms))
