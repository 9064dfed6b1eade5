"""What the MNL agents share: an epoch offers one set until a customer buys nothing.

Among customers who are offered item i and buy it or nothing, the odds of buying are vᵢ, whatever
else is on offer. So two counts per item are all that there is to learn.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.assortment import NOTHING, AssortmentProblem
from sortes.interfaces.base import ASSORTMENT, Agent
from sortes.numerics.random.distributions import clip_and_jitter
from sortes.numerics.random.rng import Rng
from sortes.planning.assortment import MAX_WEIGHT, OfferSet, optimize

# Each weight is raised by up to this share of itself, which breaks ties at random.
_JITTER = 1e-12


@compiled
class PurchaseCounts(NamedTuple):
    purchases: Floats
    no_purchases: Floats
    """For each item, the customers who were offered it and bought nothing: its epochs."""
    epochs: Floats

    @classmethod
    def create(cls, items: int) -> Self:
        return cls(np.zeros(items), np.zeros(items), np.zeros(1))

    def record(self, offer: Ints, purchase: int) -> None:
        if purchase != NOTHING:
            self.purchases[purchase] += 1
            return
        self.epochs[0] += 1
        for k in range(offer.size):
            self.no_purchases[offer[k]] += 1

    def estimate(self, item: int) -> tuple[float, float]:
        """The estimate v̂ and its number of epochs. An untried item has one, with a purchase."""
        n, purchases = self.no_purchases[item], self.purchases[item]
        purchases, n = purchases + (1.0 if n < 1 else 0.0), max(n, 1.0)
        return purchases / n, n


@compiled
class Epoch(NamedTuple):
    """The set on offer, and the weights for which it is the best."""

    weights: Floats
    offer_set: OfferSet
    running: Bools

    @classmethod
    def create(cls, problem: AssortmentProblem) -> Self:
        return cls(np.zeros(problem.items), OfferSet.create(problem.capacity), np.zeros(1, bool))

    def begin(self, revenues: Floats, rng: Rng) -> None:
        """Find the best set for `weights`."""
        clip_and_jitter(self.weights, MAX_WEIGHT, _JITTER, rng)
        optimize(self.offer_set, self.weights, revenues)
        self.running[0] = True

    def end_unless_bought(self, purchase: int) -> None:
        if purchase == NOTHING:
            self.running[0] = False


@dataclass(frozen=True)
class MNLAgent(Agent):
    """Its state has `counts`, an `epoch`, and `start_epoch`."""

    kinds: ClassVar[tuple[str, ...]] = (ASSORTMENT,)
