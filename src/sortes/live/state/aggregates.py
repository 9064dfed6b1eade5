"""An experiment's log, summed up in a size that does not grow with it.

The ledger depends on the log alone, so every server that has read as far holds the same one.
"""

from bisect import bisect_right
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.live.config import ExperimentConfig
from sortes.live.state.cohorts import SILENT_WEIGHT, Cohorts
from sortes.live.state.delays import Delays
from sortes.live.state.timeline import Timeline
from sortes.live.storage.rows import Record


@dataclass(slots=True)
class Moments:
    """The weight and total of one arm's rewards, and their squared deviations from the mean."""

    weight: float
    total: float
    squares: float

    def add(self, reward: float, weight: float) -> None:
        if self.weight > 0:
            gap = reward - self.total / self.weight
            self.squares += gap * gap * weight * self.weight / (self.weight + weight)
        self.weight += weight
        self.total += reward * weight

    def replace(self, old: float, new: float, weight: float) -> None:
        before, self.total = self.total, self.total + (new - old) * weight
        change = weight * (new * new - old * old) - (self.total**2 - before**2) / self.weight
        self.squares = max(self.squares + change, 0.0)

    def drop_zeros(self, weight: float) -> None:
        """Undo `add` for zeros, of no more weight than these moments can hold."""
        if weight > 0 and self.total * self.total > 0:
            raw_squares = self.squares + self.total**2 / self.weight
            self.weight = max(self.weight - weight, self.total**2 / raw_squares)
            self.squares = max(raw_squares - self.total**2 / self.weight, 0.0)

    def scaled(self, factor: float) -> "Moments":
        if self.weight * factor < 1e-100:
            # Forgotten all at once, since the three would underflow at different times.
            return Moments(0.0, 0.0, 0.0)
        return Moments(self.weight * factor, self.total * factor, self.squares * factor)


class Evidence(NamedTuple):
    """What is known of each arm at one moment."""

    trials: Floats
    totals: Floats
    squares: Floats
    expired: Floats
    """Decisions whose window closed with no reward."""
    presumed: Floats
    """Open decisions that count as zeros for now."""
    waiting: Floats
    """Open decisions that do not count yet."""


class Aggregates:
    def __init__(self, config: ExperimentConfig) -> None:
        self._window, self._half_life = config.window, config.half_life
        self.decisions = self.rewarded = self.late = 0
        self.latest = 0.0
        """The time of the last decision or reward."""
        self._unit_weight_at = 0
        self._moments: list[Moments] = []
        self._cohorts, self._delays, self.timeline = Cohorts(config.window), Delays(), Timeline()
        self.follow(config)

    def follow(self, config: ExperimentConfig) -> None:
        """Make room for the arms that have been added."""
        added = config.arms[len(self._moments) :]
        self._moments += [Moments(*arm.past) for arm in added]
        for part in (self._cohorts, self._delays, self.timeline):
            part.add_arms(len(added))

    def add_decision(self, record: Record) -> None:
        self.decisions, self.latest = record.number, max(self.latest, record.time)
        weight = self._weight(record.number)
        if weight > 1e9:
            self._moments = [moments.scaled(1 / weight) for moments in self._moments]
            self._cohorts.counts[SILENT_WEIGHT] /= weight
            self._unit_weight_at, weight = record.number, 1.0
        self._cohorts.add(record.time, record.arm, weight)
        self.timeline.add_decision(record.time, record.arm)

    def add_reward(self, record: Record, previous: float | None = None) -> None:
        """A late reward takes the place of its zero, like any other."""
        if record.reward is None or record.reward_time is None:
            raise ValueError(f"decision {record.number} lacks its reward")
        if previous is not None:
            self._moments[record.arm].replace(previous, record.reward, self._weight(record.number))
            self.timeline.add_reward(record.time, record.arm, record.reward - previous)
            return
        self.rewarded, self.latest = self.rewarded + 1, max(self.latest, record.reward_time)
        self.late += record.is_late(self._window)
        weight = self._weight(record.number)
        self._moments[record.arm].add(record.reward, weight)
        self._cohorts.answer(record.time, record.arm, weight)
        self._delays.add(record.arm, record.reward, record.reward_time - record.time)
        self.timeline.add_reward(record.time, record.arm, record.reward)

    def evidence(self, now: float) -> Evidence:
        cohorts = self._cohorts
        made, silent, weights = cohorts.counts
        closed = bisect_right(cohorts.ends, now - self._window)
        # Idle time passes in whole seconds, so that reading twice gives one answer.
        ages = self.latest + int(now - self.latest) - np.add(cohorts.starts, cohorts.ends) / 2
        expired = silent[:closed].sum(axis=0)
        change = self._delays.presumed_zeros(ages[closed:], made[closed:], silent[closed:])
        presumed, unanswered = change.clip(0), silent[closed:].sum(axis=0)

        # The zeros are each arm's oldest silent decisions.
        counted = (expired + presumed - (silent.cumsum(axis=0) - silent)).clip(0, silent)
        zeros = (counted * weights.clip(0) / silent.clip(1)).sum(axis=0)
        early = (presumed - change) * weights[closed:].sum(axis=0) / unanswered.clip(1)
        fading = 1 / self._weight(self.decisions)
        moments = [moments.scaled(fading) for moments in self._moments]
        for arm, added, dropped in zip(moments, zeros.tolist(), early.tolist(), strict=True):
            arm.add(0.0, added * fading)
            arm.drop_zeros(dropped * fading)
        trials, totals, squares = np.array([(m.weight, m.total, m.squares) for m in moments]).T
        return Evidence(trials, totals, squares, expired, presumed, unanswered - presumed)

    def _weight(self, number: int) -> float:
        """Forgetting makes each new decision heavier, which spares it from visiting the old."""
        if self._half_life is None:
            return 1.0
        return float(2 ** ((number - self._unit_weight_at) / self._half_life))

    def to_dict(self) -> dict[str, Any]:
        return {
            "decisions": self.decisions,
            "rewarded": self.rewarded,
            "late": self.late,
            "latest": self.latest,
            "unit_weight_at": self._unit_weight_at,
            "moments": [astuple(moments) for moments in self._moments],
            "cohorts": self._cohorts.to_dict(),
            "delays": self._delays.to_dict(),
            "timeline": self.timeline.to_dict(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], config: ExperimentConfig) -> "Aggregates":
        aggregates = cls(config.with_arms(config.arms[: len(saved["moments"])]))
        aggregates.decisions, aggregates.rewarded, aggregates.late, aggregates._unit_weight_at = (
            checks.integer(name, saved[name])
            for name in ("decisions", "rewarded", "late", "unit_weight_at")
        )
        aggregates.latest = checks.number("latest", saved["latest"])
        aggregates._moments = [Moments(*moments) for moments in saved["moments"]]
        aggregates._cohorts.restore(saved["cohorts"])
        aggregates._delays.restore(saved["delays"])
        aggregates.timeline.restore(saved["timeline"])
        aggregates.follow(config)
        checks.numbers("the evidence", aggregates.evidence(aggregates.latest), ndim=2)
        return aggregates
