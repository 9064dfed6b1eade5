"""The allocation that decisions are drawn from, and when to work it out again.

Drawing from an allocation that is held for a while, instead of sampling the posterior each time,
is quick and makes each logged propensity exact.
"""

import random
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from sortes.core.arrays import Floats
from sortes.live.config import ExperimentConfig
from sortes.live.state.aggregates import Aggregates, Evidence
from sortes.online.bandit.api import Bandit
from sortes.verdicts import traffic
from sortes.verdicts.standings import standings
from sortes.verdicts.strata import as_flags

# An allocation is held until the decisions or the rewards have grown by this share, or by so many
# for each arm, or for so many seconds.
_GROWTH, _MAX_EVENTS_PER_ARM, _LONGEST_HOLD = 1 / 32, 100, 1.0
_SPLITS_KEPT = 1024


class Split:
    """An allocation among some arms, with the experiment's floor and fixed shares applied."""

    def __init__(
        self, indexes: Sequence[int], weights: ArrayLike, config: ExperimentConfig
    ) -> None:
        self.shares = dict(zip(indexes, config.constrain(indexes, weights).tolist(), strict=True))
        self._indexes = [index for index, share in self.shares.items() if share > 0]
        self._bounds = list(accumulate(self.shares[index] for index in self._indexes[:-1]))

    def draw(self, draws: random.Random) -> tuple[int, float]:
        """An arm's index, and its propensity."""
        index = self._indexes[bisect_right(self._bounds, draws.random())]
        return index, self.shares[index]


class Policy:
    evidence: Evidence

    def __init__(self, aggregates: Aggregates, config: ExperimentConfig) -> None:
        self._aggregates, self._config = aggregates, config
        self._next_decisions = self._next_rewarded = 0
        self._refreshed_at = 0.0
        self._splits: dict[int, Split] = {}
        self._bandit: Bandit | None = None

    def keep_fresh(self, config: ExperimentConfig, now: float) -> None:
        if (
            config is not self._config
            or self._aggregates.decisions >= self._next_decisions
            or self._aggregates.rewarded >= self._next_rewarded
            or abs(now - self._refreshed_at) >= _LONGEST_HOLD
        ):
            self.refresh(config, now)

    def refresh(self, config: ExperimentConfig, now: float) -> Evidence:
        aggregates = self._aggregates
        self._config, self.evidence, self._refreshed_at = config, aggregates.evidence(now), now
        self._splits, self._bandit = {}, None
        most = min(_MAX_EVENTS_PER_ARM * len(config.arms), _GROWTH * (config.half_life or 1e9))
        self._next_decisions, self._next_rewarded = (
            count + 1 + int(min(_GROWTH * count, most))
            for count in (aggregates.decisions, aggregates.rewarded)
        )
        return self.evidence

    def split(self, mask: int) -> Split:
        """Among the arms of `mask`, for a decision with no context."""
        if mask not in self._splits:
            if len(self._splits) == _SPLITS_KEPT:
                self._splits.clear()
            config, indexes = self._config, self._config.indexes(mask)
            among, decide = as_flags(mask, len(config.arms)), config.goal == "decide"
            found = standings(self.evidence.reading, among, config.minimize)
            if self._aggregates.overflows(mask):
                # The overflow is one period, which a few tiny propensities would spoil for good.
                found.behind[:] = 0.0
            if decide or config.agent == "thompson" or not config.plays_plain:
                shares = traffic.allocation(found, among, decide, traffic.EXPLORATION)
            else:
                weights = self._agents_allocation(indexes)
                shares = traffic.with_exploration(weights, found, among, traffic.EXPLORATION)
            self._splits[mask] = Split(indexes, shares[indexes], config)
        return self._splits[mask]

    def split_from(self, weights: Sequence[float], mask: int) -> Split:
        """From a contextual agent's allocation. The quickest verdict has no use for one."""
        if self._config.goal == "decide":
            return self.split(mask)
        even = traffic.CONTEXTUAL_EXPLORATION
        mixed = [(1 - even) * weight + even / len(weights) for weight in weights]
        return Split(self._config.indexes(mask), mixed, self._config)

    def _agents_allocation(self, indexes: list[int]) -> Floats:
        """An agent that the user chose sees each arm's plain sums, as it was published to."""
        config, evidence = self._config, self.evidence
        if self._bandit is None:
            # Seeded, so that servers agree even on an allocation that can only be estimated.
            self._bandit = Bandit(len(config.arms), config.rewards, seed=0, agent=config.agent)
            totals = evidence.totals
            if config.rewards != "real":
                totals = totals.clip(0, evidence.matured)
            if config.minimize:
                totals = (config.rewards != "real") * evidence.matured - totals
            self._bandit.observe_all(evidence.matured, totals, evidence.sum_sq_dev)
        return np.array(list(self._bandit.allocation(indexes).values()))
