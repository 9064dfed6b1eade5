"""Thompson sampling with correlated draws (Agrawal, Avadhanula, Goyal and Zeevi, 2017).

Each weight is v̂ + zσ, with σ = √(50 v̂(v̂ + 1)/n) + 75 √(ln TK)/n. All items share z, the largest
of K standard normals, so that a whole set is optimistic at once. Regret is Õ(√(NT)) when no weight
exceeds 1. The constants were not checked against the paper.

Departures: an untried item counts one epoch of one purchase, in place of a first round that offers
each item alone; a negative weight counts as 0; with no known horizon, T is the epochs so far.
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
class MNLCorrelatedState(NamedTuple):
    counts: PurchaseCounts
    epoch: Epoch
    capacity: int
    horizon: float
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
        z = rng.normal()
        for _ in range(self.capacity - 1):
            z = max(z, rng.normal())
        horizon = max(self.horizon, self.counts.epochs[0] + 2)
        boost = 75 * self.scale * math.sqrt(math.log(horizon * self.capacity))
        for item in range(weights.size):
            v, n = self.counts.estimate(item)
            sigma = math.sqrt(50 * self.scale * v * (v + 1) / n) + boost / n
            weights[item] = v + z * sigma
        self.epoch.begin(revenues, rng)


@dataclass(frozen=True)
class MNLCorrelated(MNLAgent):
    """Thompson sampling for assortments, with one Gaussian draw that all items share."""

    name: ClassVar[str] = "mnl-correlated"

    scale: Annotated[float, Positive(1e6)] = 1.0
    """Multiplies the constants 50 and 75, which are made for the proof and explore far too much."""

    def start(self, problem: AssortmentProblem) -> MNLCorrelatedState:
        counts, epoch = PurchaseCounts.create(problem.items), Epoch.create(problem)
        horizon = float(problem.steps or 0)
        return MNLCorrelatedState(counts, epoch, problem.capacity, horizon, self.scale)
