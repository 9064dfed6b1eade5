"""Thompson sampling for the MNL bandit (Agrawal, Avadhanula, Goyal and Zeevi, 2017), Beta form.

With n epochs and V purchases of an item, both counted from 1, draw θ ~ Beta(n, V) and take the
weight 1/θ − 1. The paper proves no bound for this form, but it needs no tuning.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.assortment.mnl import Epoch, MNLAgent, PurchaseCounts
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.assortment import AssortmentProblem
from sortes.numerics.random.distributions import fill_beta
from sortes.numerics.random.rng import Rng


@compiled
class MNLThompsonState(NamedTuple):
    counts: PurchaseCounts
    epoch: Epoch
    alphas: Floats
    betas: Floats

    def act(self, revenues: Floats, rng: Rng) -> Ints:
        if not self.epoch.running[0]:
            self.start_epoch(revenues, rng)
        return self.epoch.offer_set.offer()

    def update(self, offer: Ints, purchase: int, rng: Rng) -> None:
        self.counts.record(offer, purchase)
        self.epoch.end_unless_bought(purchase)

    @compiled(inline=False)
    def start_epoch(self, revenues: Floats, rng: Rng) -> None:
        weights = self.epoch.weights
        for item in range(weights.size):
            self.alphas[item] = self.counts.no_purchases[item] + 1
            self.betas[item] = self.counts.purchases[item] + 1
        fill_beta(self.alphas, self.betas, weights, rng)
        for item in range(weights.size):
            weights[item] = 1 / weights[item] - 1
        self.epoch.begin(revenues, rng)


@dataclass(frozen=True)
class MNLThompson(MNLAgent):
    """Thompson sampling for assortments, with an independent Beta posterior for each item."""

    name: ClassVar[str] = "mnl-thompson"

    def start(self, problem: AssortmentProblem) -> MNLThompsonState:
        counts, epoch = PurchaseCounts.create(problem.items), Epoch.create(problem)
        return MNLThompsonState(counts, epoch, np.zeros(problem.items), np.zeros(problem.items))
