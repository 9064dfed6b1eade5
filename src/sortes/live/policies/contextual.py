"""A contextual bandit, taught from the log.

Such a model cannot unlearn. So it learns every reward that is sent, and as many zeros for each arm
as the ledger counts, oldest silence first. If a reward then comes for one of those, the ledger
counts one zero fewer: the next is held back, and zeros are from then on taught a little later.
"""

import heapq
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.errors import PARSE_ERRORS, InputError
from sortes.live.config import ExperimentConfig
from sortes.live.policies.plain import Policy, Split
from sortes.live.state.aggregates import Aggregates, Evidence
from sortes.live.storage.store import Record, Store
from sortes.online.arms_report import ArmsReport, with_floor
from sortes.online.contextual.api import ContextualBandit

_LESSONS_AT_ONCE = 10_000
_CONTEXTS_AVERAGED = 128


class ContextualPolicy(Policy):
    def __init__(
        self,
        ledger: Aggregates,
        design: ExperimentConfig,
        store: Store,
        first_context: str,
        saved: Any,
    ) -> None:
        """It goes on from `saved`, its part of a snapshot, if that is there and sound."""
        super().__init__(ledger, design)
        self._store = store
        # How many rewards it has learned, and for each arm how many zeros, up to which decision.
        with suppress(*PARSE_ERRORS):
            self._rewarded = checks.integer("rewarded", saved["rewarded"], 0, ledger.rewarded)
            self._zeros, self._last_zeros = (
                [checks.integer(part, count) for count in saved[part]]
                for part in ("zeros", "last_zeros")
            )
            self._bandit = ContextualBandit.from_dict(saved["bandit"], seed=0)
            return
        self._rewarded, self._zeros, self._last_zeros = 0, [], []
        if any(arm.past[0] for arm in design.arms):
            raise InputError("an experiment that starts from past counts cannot take a context")
        self._bandit = ContextualBandit(
            [arm.name for arm in design.arms],
            design.rewards,
            agent=design.agent,
            half_life=design.half_life,
            seed=0,
        )
        # Every process then holds later contexts to the same shape.
        self._bandit.allocation(self._parsed(first_context))

    def split(self, mask: int, context: str | None) -> Split:
        if context is None:
            raise InputError("this experiment's first decision had a context, so all need one")
        places = self._design.places(mask)
        names = self._design.names(places)
        shares = self._bandit.allocation(json.loads(context), names)
        return Split(places, [shares[name] for name in names], self._design.floor)

    def report(self) -> tuple[ArmsReport, dict[int, float]]:
        design, made, bandit = self._design, self._ledger.decisions, self._bandit
        recent = self._store.decisions(max(made - _CONTEXTS_AVERAGED, 0), made)
        contexts = [self._parsed(record.context) for record in recent]
        places = design.places(design.active)
        weights = bandit.allocation_many(contexts, design.names(places))
        shares = np.mean([with_floor(row[places], design.floor) for row in weights], axis=0)
        removed = [arm.name for arm in design.arms if arm.status == "removed"]
        if removed:
            # From a copy, since an arm may come back.
            bandit = ContextualBandit.from_dict(bandit.to_dict())
            for name in removed:
                bandit.remove_arm(name)
        return bandit.report(), dict(zip(places, shares.tolist(), strict=True))

    def make_room(self, design: ExperimentConfig) -> None:
        for arm in design.arms[len(self._bandit.arms) :]:
            self._bandit.add_arm(arm.name)

    def _learn(self, evidence: Evidence) -> None:
        arms = self._design.arms
        self.make_room(self._design)
        for counts in (self._zeros, self._last_zeros):
            counts += [0] * (len(arms) - len(counts))
        owed = (evidence.expired + evidence.presumed - self._zeros).astype(int).tolist()
        lessons = heapq.merge(
            self._store.rewards(self._rewarded, self._ledger.rewarded),
            *(self._next_zeros(arm, count) for arm, count in enumerate(owed) if count > 0),
        )
        while batch := list(islice(lessons, _LESSONS_AT_ONCE)):
            self._bandit.update_many(
                [arms[record.arm].name for record in batch],
                [record.reward or 0.0 for record in batch],
                [self._parsed(record.context) for record in batch],
            )
        self._rewarded = self._ledger.rewarded

    def _next_zeros(self, arm: int, count: int) -> Iterator[Record]:
        for record in self._store.unanswered(arm, self._last_zeros[arm], count):
            self._zeros[arm] += 1
            self._last_zeros[arm] = record.number
            yield record

    def to_dict(self) -> dict[str, Any]:
        return {
            "bandit": self._bandit.to_dict(),
            "rewarded": self._rewarded,
            "zeros": self._zeros,
            "last_zeros": self._last_zeros,
        }

    def _parsed(self, context: str | None) -> Any:
        try:
            return json.loads(context or "")
        except PARSE_ERRORS as error:
            raise self._store.damaged("log", error) from error
