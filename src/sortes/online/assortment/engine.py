"""An assortment agent's state, which draws a new offer for each customer."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from sortes.agents.assortment.mnl import PurchaseCounts
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.interfaces.assortment import AssortmentProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.rng import Rng
from sortes.online.base import Engine


class AssortmentEngine(Engine):
    def __init__(
        self, agent: Agent, problem: AssortmentProblem, revenues: Floats, rng: Rng
    ) -> None:
        super().__init__(agent, problem, rng)
        self.require("start_epoch", to="serve customers in any order")
        self.counts: PurchaseCounts = self.state.counts
        self._revenues, self._offer = revenues, np.zeros(problem.capacity, np.int64)

    def choose(self, eligible: list[int] | None) -> list[int]:
        revenues = self._revenues
        if eligible is not None:
            # An item that is not eligible earns nothing here, so it is never offered.
            revenues = np.zeros(revenues.size)
            revenues[eligible] = self._revenues[eligible]
        return sorted(self._offer[: self._draw_offer(revenues)].tolist())

    def update(self, offer: list[int], purchase: int) -> None:
        self._record(np.array(offer, np.int64), purchase)

    @cached_property
    def _draw_offer(self) -> Callable[[Floats], int]:
        return self.bind(_draw_offer, (self.state, self._offer, self.rng), self._revenues)

    @cached_property
    def _record(self) -> Callable[[Ints, int], None]:
        return self.bind(_record, self.counts, self._offer, 0)


def _draw_offer(bound: tuple[Any, Ints, Rng], revenues: Floats) -> int:
    """Returns how many items it has written."""
    state, out, rng = bound
    state.start_epoch(revenues, rng)
    offer = state.act(revenues, rng)
    if offer.size > out.size:
        raise InputError("the agent offered more items than the capacity")
    for k in range(offer.size):
        out[k] = offer[k]
    return int(offer.size)


def _record(counts: PurchaseCounts, offer: Ints, purchase: int) -> None:
    counts.record(offer, purchase)
