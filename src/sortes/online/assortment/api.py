"""Choosing assortments in a program: offer a set, report the purchase."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, short_repr
from sortes.core.labels import Label, Labels, from_json, to_json
from sortes.interfaces.assortment import NOTHING, AssortmentProblem
from sortes.interfaces.base import Agent
from sortes.online.assortment.engine import AssortmentEngine
from sortes.online.assortment.report import AssortmentReport, assortment_report
from sortes.online.base import OnlineAgent
from sortes.online.serialization import read_agent
from sortes.online.validation import indexes_of
from sortes.posteriors.summaries import per_arm


class AssortmentBandit(OnlineAgent):
    """Learns which set of at most `capacity` items earns the most. Threads may share one.

    `revenues` maps each item's name to what a sale of it earns; a list names them 0, 1, 2...
    """

    FORMAT: ClassVar[str] = "sortes.assortment-bandit"
    VERSION: ClassVar[int] = 2

    def __init__(
        self,
        revenues: Mapping[Any, float] | ArrayLike,
        capacity: int,
        *,
        agent: Agent | str = "mnl-thompson",
        seed: int | None = None,
    ) -> None:
        super().__init__(agent, seed)
        named: Any = dict(revenues.items()) if hasattr(revenues, "items") else None
        values = revenues if named is None else list(named.values())
        self._revenues = checks.numbers("revenues", values, 0, MAX_REWARD)
        self._items = Labels("item", self._revenues.size if named is None else named)
        self._capacity = min(checks.integer("capacity", capacity, 1), len(self._items))
        problem = AssortmentProblem(items=len(self._items), capacity=self._capacity)
        self._engine = AssortmentEngine(self._agent, problem, self._revenues, self._rng)

    @property
    def items(self) -> tuple[Label, ...]:
        return self._items.names

    @property
    def capacity(self) -> int:
        return self._capacity

    def choose(self, eligible: Iterable[Label] | None = None) -> list[Label]:
        """The items to offer one customer, from a fresh draw, in the order of `items`."""
        among = None if eligible is None else indexes_of(self._items, "eligible items", eligible)
        with self._lock:
            offer = self._engine.choose(among)
        names = self._items.names
        return [names[index] for index in offer]

    def update(self, offer: Iterable[Label], purchase: Label | None) -> None:
        """Learn what one customer bought from `offer`: an item, or None for nothing.

        Any set may be reported, at any time. Customers who buy nothing must be reported too.
        """
        offered = indexes_of(self._items, "offered items", offer)
        if len(set(offered)) < len(offered):
            raise InputError("the offer lists an item twice")
        if isinstance(purchase, bool | np.bool_):
            raise InputError(f"give the item that was bought, or None, not {purchase}")
        bought = NOTHING if purchase is None else self._items.index(purchase)
        if bought != NOTHING and bought not in offered:
            raise InputError(f"the purchase {short_repr(purchase)} is not in the offer")
        with self._lock:
            self._engine.update(offered, bought)

    def report(self) -> AssortmentReport:
        """Each item's estimated weight, and the set that is best under those estimates."""
        with self._lock:
            counts = self._engine.counts
            purchases, no_purchases = counts.purchases.copy(), counts.no_purchases.copy()
        return assortment_report(self.items, self._revenues, purchases, no_purchases, self.capacity)

    def _contents(self) -> dict[str, Any]:
        counts = self._engine.counts
        return {
            **self._written_agent,
            "capacity": self._capacity,
            "items": to_json(self.items),
            "revenues": self._revenues.tolist(),
            "purchases": counts.purchases.tolist(),
            "walkouts": counts.no_purchases.tolist(),
            "total_walkouts": counts.epochs.item(),
        }

    @classmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        names = Labels("item", from_json(contents["items"]))
        revenues = dict(zip(names, contents["revenues"], strict=True))
        bandit = cls(revenues, contents["capacity"], agent=read_agent(contents), seed=seed)
        counts = bandit._engine.counts
        for key, array in (
            ("purchases", counts.purchases),
            ("walkouts", counts.no_purchases),
            ("total_walkouts", counts.epochs),
        ):
            array[:] = per_arm(key, contents[key], array.size, 0, checks.MAX_COUNT)
        return bandit
