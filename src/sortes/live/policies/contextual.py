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
        aggregates: Aggregates,
        config: ExperimentConfig,
        store: Store,
        first_context: str,
        saved: Any,
    ) -> None:
        """It goes on from `saved`, its part of a snapshot, if that is there and sound."""
        super().__init__(aggregates, config)
        self._store = store
        # How many rewards it has learned, and for each arm how many zeros, up to which decision.
        with suppress(*PARSE_ERRORS):
            self._rewarded = checks.integer("rewarded", saved["rewarded"], 0, aggregates.rewarded)
            self._zeros, self._last_zeros = (
                [checks.integer(part, count) for count in saved[part]]
                for part in ("zeros", "last_zeros")
            )
            self._bandit = ContextualBandit.from_dict(saved["bandit"], seed=0)
            return
        self._rewarded, self._zeros, self._last_zeros = 0, [], []
        if any(arm.past[0] for arm in config.arms):
            raise InputError("an experiment that starts from past counts cannot take a context")
        self._bandit = ContextualBandit(
            [arm.name for arm in config.arms],
            config.rewards,
            agent=config.agent,
            half_life=config.half_life,
            seed=0,
        )
        # Every process then holds later contexts to the same shape.
        self._bandit.allocation(self._parsed(first_context))

    def split(self, mask: int, context: str | None) -> Split:
        if context is None:
            raise InputError("this experiment's first decision had a context, so all need one")
        indexes = self._config.indexes(mask)
        names = self._config.names(indexes)
        shares = self._bandit.allocation(json.loads(context), names)
        return Split(indexes, [shares[name] for name in names], self._config.floor)

    def report(self) -> tuple[ArmsReport, dict[int, float]]:
        config, made, bandit = self._config, self._aggregates.decisions, self._bandit
        recent = self._store.decisions(max(made - _CONTEXTS_AVERAGED, 0), made)
        contexts = [self._parsed(record.context) for record in recent]
        indexes = config.indexes(config.active)
        weights = bandit.allocation_many(contexts, config.names(indexes))
        shares = np.mean([with_floor(row[indexes], config.floor) for row in weights], axis=0)
        removed = [arm.name for arm in config.arms if arm.status == "removed"]
        if removed:
            # From a copy, since an arm may come back.
            bandit = ContextualBandit.from_dict(bandit.to_dict())
            for name in removed:
                bandit.remove_arm(name)
        return bandit.report(), dict(zip(indexes, shares.tolist(), strict=True))

    def make_room(self, config: ExperimentConfig) -> None:
        for arm in config.arms[len(self._bandit.arms) :]:
            self._bandit.add_arm(arm.name)

    def _learn(self, evidence: Evidence) -> None:
        arms = self._config.arms
        self.make_room(self._config)
        for counts in (self._zeros, self._last_zeros):
            counts += [0] * (len(arms) - len(counts))
        owed = (evidence.expired + evidence.presumed - self._zeros).astype(int).tolist()
        lessons = heapq.merge(
            self._store.rewards(self._rewarded, self._aggregates.rewarded),
            *(self._next_zeros(arm, count) for arm, count in enumerate(owed) if count > 0),
        )
        while batch := list(islice(lessons, _LESSONS_AT_ONCE)):
            self._bandit.update_many(
                [arms[record.arm].name for record in batch],
                [record.reward or 0.0 for record in batch],
                [self._parsed(record.context) for record in batch],
            )
        self._rewarded = self._aggregates.rewarded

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
