"""The traffic split that decisions are drawn from, and when to work it out again.

Drawing from a split that is held for a while, instead of sampling the posterior each time, is
quick and makes each logged propensity exact.
"""

import random
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from sortes.live.config import ExperimentConfig
from sortes.live.state.aggregates import Aggregates, Evidence
from sortes.online.arms_report import ArmsReport
from sortes.online.bandit.api import Bandit

# A split is held until the decisions or the rewards have grown by this share, or for a second.
_GROWTH = 1 / 32
_LONGEST_HOLD = 1.0
_MOST_EVENTS_AN_ARM = 100
_SPLITS_KEPT = 1024


class Split:
    def __init__(
        self, indexes: Sequence[int], weights: Sequence[float], config: ExperimentConfig
    ) -> None:
        self.shares = dict(zip(indexes, config.constrain(indexes, weights).tolist(), strict=True))
        self._indexes = [index for index, share in self.shares.items() if share > 0]
        self._bounds = list(accumulate(self.shares[index] for index in self._indexes[:-1]))

    def draw(self, draws: random.Random) -> tuple[int, float]:
        """An arm's place, and its probability."""
        index = self._indexes[bisect_right(self._bounds, draws.random())]
        return index, self.shares[index]


class Policy:
    def __init__(self, aggregates: Aggregates, config: ExperimentConfig) -> None:
        self._aggregates, self._config = aggregates, config
        self._next_decisions = self._next_rewarded = self._next_time = 0.0

    def keep_fresh(self, config: ExperimentConfig, now: float) -> None:
        aggregates = self._aggregates
        if (
            config is not self._config
            or aggregates.decisions >= self._next_decisions
            or aggregates.rewarded >= self._next_rewarded
            or now >= self._next_time
        ):
            self.refresh(config, now)

    def refresh(self, config: ExperimentConfig, now: float) -> Evidence:
        aggregates, self._config = self._aggregates, config
        evidence = self.evidence = aggregates.evidence(now)
        self._learn(evidence)
        most = min(_MOST_EVENTS_AN_ARM * len(config.arms), _GROWTH * (config.half_life or 1e9))
        self._next_decisions, self._next_rewarded = (
            count + 1 + int(min(_GROWTH * count, most))
            for count in (aggregates.decisions, aggregates.rewarded)
        )
        self._next_time = now + _LONGEST_HOLD
        return evidence

    def _learn(self, evidence: Evidence) -> None:
        config, kept = self._config, self._config.kept
        # An agent for contexts gets here only to report, before the first decision.
        agent = config.agent if config.plays_plain else "thompson"
        # Seeded, so that servers agree even on a split that can only be estimated.
        self._bandit = Bandit(config.names(kept), config.rewards, seed=0, agent=agent)
        self._bandit.observe_all(
            evidence.trials[kept], evidence.totals[kept], evidence.squares[kept]
        )
        self._splits: dict[int, Split] = {}

    def split(self, mask: int) -> Split:
        if mask not in self._splits:
            if len(self._splits) == _SPLITS_KEPT:
                self._splits.clear()
            indexes = self._config.indexes(mask)
            names = self._config.names(indexes)
            shares = self._bandit.allocation(names)
            self._splits[mask] = Split(indexes, [shares[n] for n in names], self._config)
        return self._splits[mask]

    def split_from(self, weights: Sequence[float], mask: int) -> Split:
        return Split(self._config.indexes(mask), weights, self._config)

    def report(self) -> tuple[ArmsReport, dict[int, float]]:
        return self._bandit.report(), self.split(self._config.active).shares
