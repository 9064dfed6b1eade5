"""What the MNL agents share: guess the weights, and offer their best set until a customer leaves.

Among customers who are offered item i and buy it or nothing, the odds of buying are vᵢ, whatever
else is on offer. So two counts an item are all that there is to learn.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.assortment import NOTHING, AssortmentProblem
from sortes.interfaces.base import ASSORTMENT, Agent
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH, Vec, load, store, where
from sortes.planning.assortment import MAX_WEIGHT, OfferSet, optimize

# Each guess is shaken by this share of itself, which breaks ties at random.
_JITTER = 1e-12


@compiled
class Sales(NamedTuple):
    purchases: Floats
    walkouts: Floats
    """For each item, the customers who were offered it and bought nothing: its epochs."""
    epochs: Floats

    def record(self, offer: Ints, purchase: int) -> None:
        if purchase != NOTHING:
            self.purchases[purchase] += 1
            return
        self.epochs[0] += 1
        for k in range(offer.size):
            self.walkouts[offer[k]] += 1

    def estimate_lanes(self, start: int) -> tuple[Vec, Vec]:
        """Estimated weights and their epochs. An untried item counts one epoch of one purchase."""
        epochs, purchases = load(self.walkouts, start, 1.0), load(self.purchases, start, 0.0)
        untried = epochs < 1.0
        epochs = where(untried, 1.0, epochs)
        return where(untried, purchases + 1.0, purchases) / epochs, epochs


class Guesser(Protocol):
    def guess(self, sales: Sales, weights: Floats, rng: Rng) -> None:
        """Fill in this epoch's weights."""


@compiled
class Epochs(NamedTuple):
    guesser: Guesser
    sales: Sales
    weights: Floats
    shelf: OfferSet
    planned: Ints

    def act(self, revenues: Floats, rng: Rng) -> Ints:
        if not self.planned[0]:
            self.plan(revenues, rng)
            self.planned[0] = 1
        return self.shelf.offer()

    def update(self, offer: Ints, purchase: int, rng: Rng) -> None:
        self.sales.record(offer, purchase)
        if purchase == NOTHING:
            self.planned[0] = 0

    @compiled(inline=False)
    def plan(self, revenues: Floats, rng: Rng) -> None:
        self.guesser.guess(self.sales, self.weights, rng)
        for start in range(0, self.weights.size, SIMD_WIDTH):
            weight = load(self.weights, start, 0.0)
            weight = where(weight > MAX_WEIGHT, MAX_WEIGHT, where(weight > 0.0, weight, 0.0))
            store(self.weights, start, weight * (1.0 + _JITTER * rng.uniform_lanes()))
        optimize(self.shelf, self.weights, revenues)


@dataclass(frozen=True)
class MNLAgent(Agent):
    kinds: ClassVar[tuple[str, ...]] = (ASSORTMENT,)

    def start(self, problem: AssortmentProblem) -> Epochs:
        sales = Sales(np.zeros(problem.items), np.zeros(problem.items), np.zeros(1))
        weights, shelf = np.zeros(problem.items), OfferSet.create(problem.capacity)
        return Epochs(self.guesser(problem), sales, weights, shelf, np.zeros(1, np.int64))

    @abstractmethod
    def guesser(self, problem: AssortmentProblem) -> Guesser: ...
