"""An assortment agent's state, which draws a new offer for each customer."""

from typing import Any

from sortes.agents.assortment.mnl import PurchaseCounts
from sortes.core.arrays import Floats, Ints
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
        self._revenues, self._eligible_revenues = revenues, revenues.copy()

    def choose(self, eligible: Any) -> list[int]:
        # An item that is not eligible earns nothing here, so it is never offered.
        self._eligible_revenues.fill(0.0)
        self._eligible_revenues[eligible] = self._revenues[eligible]
        offer = self.bind(_draw_offer, (self.state, self._eligible_revenues, self.rng))()
        return sorted(offer.tolist())


def _draw_offer(bound: tuple[Any, Floats, Rng]) -> Ints:
    state, revenues, rng = bound
    state.start_epoch(revenues, rng)
    offer: Ints = state.act(revenues, rng).copy()
    return offer
