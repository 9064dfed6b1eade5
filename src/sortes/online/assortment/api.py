"""Choosing assortments in a program: offer a set, report the purchase."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from sortes.agents.assortment.mnl import MNLAgent
from sortes.agents.registry import AGENTS
from sortes.core import checks, jit
from sortes.core.arrays import Floats
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, short_repr
from sortes.core.labels import Label, Labels
from sortes.interfaces.assortment import NOTHING, AssortmentProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.rng import Rng
from sortes.online.assortment.report import AssortmentReport, assortment_report
from sortes.online.fork_safe_rng import stream_for
from sortes.online.serialization import Savable
from sortes.online.validation import places_of
from sortes.posteriors.summaries import per_arm


class AssortmentBandit(Savable):
    """Learns which set of at most `capacity` items earns the most. Threads may share one.

    `revenues` maps each item's name to what a sale of it earns; a list names them 0, 1, 2...
    """

    FORMAT: ClassVar[str] = "sortes.assortment-bandit"
    VERSION: ClassVar[int] = 1

    def __init__(
        self,
        revenues: Mapping[Any, float] | ArrayLike,
        capacity: int,
        *,
        agent: Agent | str = "mnl-thompson",
        seed: int | None = None,
    ) -> None:
        named: Any = dict(revenues.items()) if hasattr(revenues, "items") else None
        values = revenues if named is None else list(named.values())
        self._revenues = checks.numbers("revenues", values, 0, MAX_REWARD)
        self._items = Labels("item", self._revenues.size if named is None else named)
        self._capacity = min(checks.integer("capacity", capacity, 1), len(self._items))
        chosen = AGENTS.resolve(agent)
        if not isinstance(chosen, MNLAgent):
            raise InputError(
                f"{chosen.name} is not for assortments; use mnl-thompson, mnl-correlated or mnl-ucb"
            )
        self._agent = chosen
        self._state = chosen.start(
            AssortmentProblem(items=len(self._items), capacity=self._capacity)
        )
        # An item that is not eligible is worth nothing here, so it is never offered.
        self._worth = self._revenues.copy()
        self._plan = jit.bind(_plan, (self._state, self._worth, stream_for(self, seed)))
        self._lock = threading.Lock()

    @property
    def items(self) -> tuple[Label, ...]:
        return self._items.names

    @property
    def capacity(self) -> int:
        return self._capacity

    def choose(self, eligible: Iterable[Label] | None = None) -> list[Label]:
        """The items to offer one customer, from a fresh draw, in the order of `items`."""
        places: Any = slice(None)
        if eligible is not None:
            places = places_of(self._items, "eligible items", eligible)
        with self._lock:
            self._worth.fill(0.0)
            self._worth[places] = self._revenues[places]
            self._plan()
            offer = self._state.epoch.offer_set.offer().tolist()
        names = self._items.names
        return [names[place] for place in sorted(offer)]

    def update(self, offer: Iterable[Label], purchase: Label | None) -> None:
        """Learn what one customer bought from `offer`: an item, or None for nothing.

        Any set may be reported, at any time. Customers who buy nothing must be reported too.
        """
        places = places_of(self._items, "offered items", offer)
        if len(set(places)) < len(places):
            raise InputError("the offer lists an item twice")
        if isinstance(purchase, bool | np.bool_):
            raise InputError(f"give the item that was bought, or None, not {purchase}")
        bought = NOTHING if purchase is None else self._items.index(purchase)
        if bought != NOTHING and bought not in places:
            raise InputError(f"the purchase {short_repr(purchase)} is not in the offer")
        with self._lock:
            self._state.counts.record(np.array(places, np.int64), bought)

    def report(self) -> AssortmentReport:
        """Each item's estimated weight, and the set that is best under those estimates."""
        with self._lock:
            purchases, walkouts = (counts.copy() for counts in self._state.counts[:2])
        return assortment_report(self.items, self._revenues, purchases, walkouts, self._capacity)

    def _contents(self) -> dict[str, Any]:
        with self._lock:
            purchases, walkouts, epochs = (counts.tolist() for counts in self._state.counts)
        return {
            "agent": self._agent.spec(defaults=True),
            "capacity": self._capacity,
            "items": list(self.items),
            "revenues": self._revenues.tolist(),
            "purchases": purchases,
            "walkouts": walkouts,
            "total_walkouts": epochs[0],
        }

    @classmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        names = Labels("item", contents["items"])
        revenues = dict(zip(names, contents["revenues"], strict=True))
        bandit = cls(revenues, contents["capacity"], agent=contents["agent"], seed=seed)
        keys = "purchases", "walkouts", "total_walkouts"
        for key, counts in zip(keys, bandit._state.counts, strict=True):
            counts[:] = per_arm(key, contents[key], counts.size, 0, checks.MAX_COUNT)
        return bandit


def _plan(bound: tuple[Any, Floats, Rng]) -> None:
    state, revenues, rng = bound
    state.start_epoch(revenues, rng)
