"""Choosing uniformly at random, in every kind of problem: the baseline that never learns."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces import base
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng


@compiled
class UniformArms(NamedTuple):
    random_scores: Floats

    def act(self, rng: Rng) -> int:
        return rng.integer(self.random_scores.size)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        pass

    def observe(self, arm: int, trials: float, total: float) -> None:
        pass

    def scores(self, rng: Rng) -> Floats:
        fill_normal(self.random_scores, rng)
        return self.random_scores

    def probabilities(self, eligible: Ints) -> Floats:
        return np.full(eligible.size, 1 / eligible.size)

    def state_dict(self) -> dict[str, Floats]:
        return {}


@compiled
class UniformInContext(NamedTuple):
    arms: int

    def act(self, context: Floats, rng: Rng) -> int:
        return rng.integer(self.arms)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        return _any_of(eligible, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        pass


@compiled
class UniformOffers(NamedTuple):
    items: Ints
    capacity: int

    def act(self, revenues: Floats, rng: Rng) -> Ints:
        """A full set, by the first steps of Fisher and Yates's shuffle."""
        items = self.items
        for slot in range(self.capacity):
            other = slot + rng.integer(items.size - slot)
            items[slot], items[other] = items[other], items[slot]
        return items[: self.capacity]

    def update(self, offer: Ints, purchase: int, rng: Rng) -> None:
        pass


@compiled
class UniformActions(NamedTuple):
    available: Bools

    def act(self, state: int, rng: Rng) -> int:
        return _any_of(self.available[state], rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        pass


@compiled
def _any_of(allowed: Bools, rng: Rng) -> int:
    while True:
        index = rng.integer(allowed.size)
        if allowed[index]:
            return index


@dataclass(frozen=True)
class Uniform(base.Agent):
    """Chooses uniformly at random, as an even A/B split does, and never learns."""

    kinds: ClassVar[tuple[str, ...]] = (
        base.BANDIT,
        base.CONTEXTUAL_BANDIT,
        base.ASSORTMENT,
        base.CONTINUING,
        base.EPISODIC,
    )

    def start(self, problem: Any) -> Any:
        if problem.kind == base.BANDIT:
            return UniformArms(np.zeros(problem.arms))
        if problem.kind == base.CONTEXTUAL_BANDIT:
            return UniformInContext(problem.arms)
        if problem.kind == base.ASSORTMENT:
            return UniformOffers(np.arange(problem.items), min(problem.capacity, problem.items))
        return UniformActions(problem.allowed())
