"""The assortment problem: offer a set of items, see which one the customer buys, if any."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.base import ASSORTMENT, STRIDE, EnvState, Interaction, Problem, RegretTracker
from sortes.numerics.random.rng import Rng

NOTHING = -1


class AssortmentAgent(Protocol):
    def act(self, revenues: Floats, rng: Rng) -> Ints:
        """At most `capacity` different items. The revenues are known; the weights are not."""

    def update(self, offer: Ints, purchase: int, rng: Rng) -> None:
        """`purchase` is an item of `offer`, or NOTHING."""


class AssortmentEnvState(EnvState, Protocol):
    @property
    def revenues(self) -> Floats: ...
    def mean(self, offer: Ints) -> float: ...
    def best_mean(self) -> float: ...
    def step(self, offer: Ints, rng: Rng) -> int:
        """The item that one customer buys, or NOTHING."""


@dataclass(frozen=True, kw_only=True, eq=False)
class AssortmentProblem(Problem):
    items: int
    capacity: int

    @property
    def kind(self) -> str:
        return ASSORTMENT

    @property
    def visits_shape(self) -> tuple[int, ...]:
        """The purchases of each item, and last the customers who bought nothing."""
        return (self.items + 1,)

    def interaction(
        self, agent: AssortmentAgent, env: AssortmentEnvState, tracker: RegretTracker
    ) -> Interaction:
        last_offered = np.zeros(self.items, np.int64)
        customers = np.zeros(1, np.int64)
        return AssortmentInteraction(agent, env, tracker, self.capacity, last_offered, customers)


@compiled
class AssortmentInteraction(NamedTuple):
    agent: AssortmentAgent
    env: AssortmentEnvState
    tracker: RegretTracker
    capacity: int
    last_offered: Ints
    """For each item, the number of the last customer who was offered it."""
    customers: Ints

    def run_steps(self, limit: int, rng: Rng) -> int:
        items = self.last_offered.size
        rounds = min(limit, STRIDE, 1 + 10**6 // items)
        for _ in range(rounds):
            offer = self.agent.act(self.env.revenues, rng)
            self.check(offer)
            best = self.env.best_mean()
            gap = max(best - self.env.mean(offer), 0.0)
            purchase = self.env.step(offer, rng)
            if purchase == NOTHING:
                self.tracker.record(items, gap, best, 0.0)
            else:
                self.tracker.record(purchase, gap, best, self.env.revenues[purchase])
            self.agent.update(offer, purchase, rng)
        return rounds

    def check(self, offer: Ints) -> None:
        if offer.size > self.capacity:
            raise InputError("the agent offered more items than the capacity allows")
        customer = self.customers[0] = self.customers[0] + 1
        for k in range(offer.size):
            item = offer[k]
            if not 0 <= item < self.last_offered.size:
                raise InputError("the agent offered an item that does not exist")
            if self.last_offered[item] == customer:
                raise InputError("the agent offered an item twice in one set")
            self.last_offered[item] = customer
