"""Upper confidence bounds for the MNL bandit (Agrawal, Avadhanula, Goyal and Zeevi, 2019).

In epoch ℓ each weight is v̂ + √(v̂c) + c, with c = 48 ln(√N·ℓ + 1)/n. Regret is Õ(√(NT)) when no
weight exceeds 1. The constants were not checked against the paper.

Departure: an untried item counts one epoch of one purchase, so its bound is wide, and weights
above 1 are found too.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from sortes.agents.assortment.mnl import Epoch, MNLAgent, PurchaseCounts
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Positive
from sortes.interfaces.assortment import AssortmentProblem
from sortes.numerics.random.rng import Rng


@compiled
class MNLUCBState(NamedTuple):
    counts: PurchaseCounts
    epoch: Epoch
    scale: float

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
        epoch_number = self.counts.epochs[0] + 1
        level = 48 * self.scale * math.log(math.sqrt(weights.size) * epoch_number + 1)
        for item in range(weights.size):
            v, n = self.counts.estimate(item)
            c = level / n
            weights[item] = v + math.sqrt(v * c) + c
        self.epoch.begin(revenues, rng)


@dataclass(frozen=True)
class MNLUCB(MNLAgent):
    """Offers the best assortment under an upper confidence bound on each item's weight."""

    name: ClassVar[str] = "mnl-ucb"

    scale: Annotated[float, Positive(1e6)] = 1.0
    """Multiplies the constant 48, which is made for the proof and explores far too much."""

    def start(self, problem: AssortmentProblem) -> MNLUCBState:
        return MNLUCBState(PurchaseCounts.create(problem.items), Epoch.create(problem), self.scale)
