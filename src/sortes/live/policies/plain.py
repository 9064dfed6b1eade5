"""The traffic split that decisions are drawn from, and when to work it out again.

Drawing from a split that is held for a while, instead of sampling the posterior each time, is
quick and makes each logged propensity exact.
"""

import random
import time
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sortes.core.errors import InputError
from sortes.live.config import ExperimentConfig
from sortes.live.state.aggregates import Aggregates, Evidence
from sortes.online.arms_report import ArmsReport, with_floor
from sortes.online.bandit.api import Bandit

# A split is held until the decisions or the rewards have grown by this share, or for a second.
_GROWTH = 1 / 32
_LONGEST_HOLD = 1.0
_MOST_EVENTS_AN_ARM = 100
_SPLITS_KEPT = 1024


class Split:
    def __init__(self, places: Sequence[int], weights: Sequence[float], floor: float) -> None:
        self.shares = dict(zip(places, with_floor(weights, floor).tolist(), strict=True))
        self._places = [place for place, share in self.shares.items() if share > 0]
        self._bounds = list(accumulate(self.shares[place] for place in self._places[:-1]))

    def draw(self, draws: random.Random) -> tuple[int, float]:
        """An arm's place, and its probability."""
        place = self._places[bisect_right(self._bounds, draws.random())]
        return place, self.shares[place]


class Policy(ABC):
    def __init__(self, ledger: Aggregates, design: ExperimentConfig) -> None:
        self._ledger, self._design = ledger, design
        self._next_decisions = self._next_rewarded = self._next_time = 0.0

    def keep_fresh(self, design: ExperimentConfig) -> None:
        ledger = self._ledger
        if (
            design is not self._design
            or ledger.decisions >= self._next_decisions
            or ledger.rewarded >= self._next_rewarded
            or time.monotonic() >= self._next_time
        ):
            self.refresh(design)

    def refresh(self, design: ExperimentConfig) -> Evidence:
        ledger, self._design = self._ledger, design
        evidence = ledger.evidence()
        self._learn(evidence)
        most = min(_MOST_EVENTS_AN_ARM * len(design.arms), _GROWTH * (design.half_life or 1e9))
        self._next_decisions, self._next_rewarded = (
            count + 1 + int(min(_GROWTH * count, most))
            for count in (ledger.decisions, ledger.rewarded)
        )
        self._next_time = time.monotonic() + _LONGEST_HOLD
        return evidence

    @abstractmethod
    def make_room(self, design: ExperimentConfig) -> None:
        """For the arms that `design` adds."""

    @abstractmethod
    def _learn(self, evidence: Evidence) -> None: ...

    @abstractmethod
    def split(self, mask: int, context: str | None) -> Split:
        """Among the arms of `mask`."""

    @abstractmethod
    def report(self) -> tuple[ArmsReport, dict[int, float]]:
        """On the arms that are kept; and each active arm's share of the traffic, by place."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any] | None:
        """Its part of a snapshot."""


class PlainPolicy(Policy):
    def make_room(self, design: ExperimentConfig) -> None:
        """Its bandit is made anew for each split."""

    def _learn(self, evidence: Evidence) -> None:
        design, kept = self._design, self._design.kept
        # An agent for contexts gets here only to report, before the first decision.
        agent = design.agent if design.plays_plain else "thompson"
        # Seeded, so that servers agree even on a split that can only be estimated.
        self._bandit = Bandit(design.names(kept), design.rewards, seed=0, agent=agent)
        self._bandit.observe_all(
            evidence.trials[kept], evidence.totals[kept], evidence.squares[kept]
        )
        self._splits: dict[int, Split] = {}

    def split(self, mask: int, context: str | None) -> Split:
        if context is not None:
            raise InputError("this experiment's first decision had no context, so none can")
        if mask not in self._splits:
            if len(self._splits) == _SPLITS_KEPT:
                self._splits.clear()
            places = self._design.places(mask)
            names = self._design.names(places)
            shares = self._bandit.allocation(names)
            self._splits[mask] = Split(places, [shares[n] for n in names], self._design.floor)
        return self._splits[mask]

    def report(self) -> tuple[ArmsReport, dict[int, float]]:
        return self._bandit.report(), self.split(self._design.active, None).shares

    def to_dict(self) -> None:
        """The ledger holds all that it knows."""
