"""Stock control with lost sales and a fixed cost for each order (Puterman, section 3.2)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.settings import Positive, Range
from sortes.envs.mdp.tabular import TabularEnvironment
from sortes.planning.model.mdp import MDP

_NEGLIGIBLE = 1e-18


@dataclass(frozen=True)
class Inventory(TabularEnvironment):
    """Order stock, then meet a Poisson demand. Profits are scaled to [0, 1].

    The state is the stock, and the action the order. What does not fit is paid for, and lost.
    """

    capacity: Annotated[int, Range(1, 250)] = 10
    demand: Annotated[float, Positive(1e6)] = 3.0
    price: Annotated[float, Range(0, 1e12)] = 8.0
    unit_cost: Annotated[float, Range(0, 1e12)] = 2.0
    order_cost: Annotated[float, Range(0, 1e12)] = 4.0
    holding_cost: Annotated[float, Range(0, 1e12)] = 1.0

    def build(self) -> MDP:
        units = np.arange(self.capacity + 1)
        log_factorials = np.cumsum(np.log(np.maximum(units, 1)))
        exactly = np.exp(units * np.log(self.demand) - self.demand - log_factorials)
        at_least = np.maximum(1 - np.cumsum(exactly) + exactly, 0)
        stock, order = np.ix_(units, units)
        shelf = np.minimum(stock + order, self.capacity)
        cost = self.order_cost * (order > 0) + self.unit_cost * order + self.holding_cost * shelf
        least, most = -cost.max(), (self.price * shelf - cost).max()

        # The last outcome sells out. The others are the smaller demands that are not negligible.
        demands = units[exactly > _NEGLIGIBLE]
        shelf, cost = shelf[..., np.newaxis], cost[..., np.newaxis]
        sold = np.concatenate([np.minimum(demands, shelf), shelf], axis=2)
        prob = np.concatenate([exactly[demands] * (demands < shelf), at_least[shelf]], axis=2)
        profit = (self.price * sold - cost - least) / (most - least or 1.0)
        pair = stock[..., np.newaxis], order[..., np.newaxis]
        return MDP.from_outcomes(*pair, shelf - sold, prob, profit)
