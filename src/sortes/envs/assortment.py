"""Customers who choose by the multinomial logit model: item i with odds vᵢ against nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.assortment import NOTHING, AssortmentProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng
from sortes.planning.assortment import MAX_WEIGHT, OfferSet, expected_revenue, optimize


@compiled
class Customers(NamedTuple):
    weights: Floats
    revenues: Floats
    redrawn: bool
    best_set: OfferSet
    best: Floats

    def reset(self, rng: Rng) -> None:
        if self.redrawn:
            for item in range(self.weights.size):
                self.weights[item], self.revenues[item] = rng.uniform(), rng.uniform()
        self.best[0] = optimize(self.best_set, self.weights, self.revenues)

    def mean(self, offer: Ints) -> float:
        return expected_revenue(offer, self.weights, self.revenues)

    def best_mean(self) -> float:
        return float(self.best[0])

    def step(self, offer: Ints, rng: Rng) -> int:
        attraction = 1.0
        for k in range(offer.size):
            attraction += self.weights[np.uint64(offer[k])]
        point = rng.uniform() * attraction
        for k in range(offer.size):
            point -= self.weights[np.uint64(offer[k])]
            if point < 0:
                return int(offer[k])
        return NOTHING


@dataclass(frozen=True)
class Assortment(Environment):
    """Offer at most `capacity` items, of known revenues, to customers of unknown tastes."""

    weights: Annotated[Sequence[float], Range(0, MAX_WEIGHT)]
    revenues: Annotated[Sequence[float], Range(0, MAX_REWARD)]
    capacity: Annotated[int, Range(1)]

    def __post_init__(self) -> None:
        super().__post_init__()
        weights, revenues = len(self.weights), len(self.revenues)
        checks.integer("the number of items", weights, 1, checks.MAX_ARMS)
        if weights != revenues:
            raise InputError(f"there are {weights:,} weights but {revenues:,} revenues")

    def problem(self, steps: int) -> AssortmentProblem:
        items, rewards = len(self.weights), (0.0, max(self.revenues))
        capacity = min(self.capacity, items)
        return AssortmentProblem(items=items, capacity=capacity, reward_range=rewards, steps=steps)

    def start(self, steps: int) -> Customers:
        offer_set = OfferSet.create(self.problem(steps).capacity)
        return Customers(
            np.array(self.weights), np.array(self.revenues), False, offer_set, np.zeros(1)
        )

    def best(self) -> tuple[list[int], float]:
        """The best set, and its expected revenue from each customer."""
        env = self.start(1)
        revenue = optimize(env.best_set, env.weights, env.revenues)
        return sorted(env.best_set.offer().tolist()), revenue


@dataclass(frozen=True)
class RandomAssortment(Environment):
    """An assortment problem whose weights and revenues are drawn from U[0, 1] in each run."""

    items: Annotated[int, Range(1, checks.MAX_ARMS)] = 100
    capacity: Annotated[int, Range(1)] = 10

    def problem(self, steps: int) -> AssortmentProblem:
        capacity = min(self.capacity, self.items)
        return AssortmentProblem(items=self.items, capacity=capacity, steps=steps)

    def start(self, steps: int) -> Customers:
        offer_set = OfferSet.create(self.problem(steps).capacity)
        return Customers(np.zeros(self.items), np.zeros(self.items), True, offer_set, np.zeros(1))
