"""Thompson sampling for the MNL bandit (Agrawal, Avadhanula, Goyal and Zeevi, 2017), Beta form.

With n epochs and V purchases of an item, both counted from 1, draw θ ~ Beta(n, V) and take the
weight 1/θ − 1. The paper proves no bound for this form, but it needs no tuning.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.assortment.mnl import MNLAgent, Sales
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.assortment import AssortmentProblem
from sortes.numerics.random.distributions import fill_beta
from sortes.numerics.random.rng import Rng


@compiled
class BetaDraws(NamedTuple):
    alphas: Floats
    betas: Floats

    def guess(self, sales: Sales, weights: Floats, rng: Rng) -> None:
        for item in range(weights.size):
            self.alphas[item] = sales.walkouts[item] + 1
            self.betas[item] = sales.purchases[item] + 1
        fill_beta(self.alphas, self.betas, weights, rng)
        for item in range(weights.size):
            weights[item] = 1 / weights[item] - 1


@dataclass(frozen=True)
class MNLThompson(MNLAgent):
    """Thompson sampling for assortments, with an independent Beta posterior for each item."""

    name: ClassVar[str] = "mnl-thompson"

    def guesser(self, problem: AssortmentProblem) -> BetaDraws:
        return BetaDraws(np.zeros(problem.items), np.zeros(problem.items))
