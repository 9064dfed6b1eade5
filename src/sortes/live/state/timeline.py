"""Traffic and reward by period, for the status page. Periods double as an experiment ages."""

from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints

_PERIODS = 96
_DECISIONS, _REWARD = range(2)


class Timeline:
    """A reward counts in the period of its decision."""

    def __init__(self) -> None:
        self._start = 0.0
        self._seconds = 1.0
        self._used = 0
        self._table = np.zeros((2, _PERIODS, 0))

    def add_arms(self, count: int) -> None:
        self._table = np.concatenate([self._table, np.zeros((2, _PERIODS, count))], axis=2)

    def add(self, times: Floats, arms: Ints, decisions: Floats, rewards: Floats) -> None:
        """Each event adds to the decisions or to the reward of an arm, at its decision's time."""
        if not self._used:
            self._start = float(times[0])
        while (last := int((times.max() - self._start) // self._seconds)) >= _PERIODS:
            pairs = self._table[:, ::2] + self._table[:, 1::2]
            self._table = np.concatenate([pairs, np.zeros_like(pairs)], axis=1)
            self._seconds, self._used = 2 * self._seconds, (self._used + 1) // 2
        self._used = max(self._used, last + 1)
        periods = ((times - self._start) // self._seconds).clip(0).astype(np.int64)
        np.add.at(self._table[_DECISIONS], (periods, arms), decisions)
        np.add.at(self._table[_REWARD], (periods, arms), rewards)

    def to_dict(self) -> dict[str, Any]:
        """`decisions` and `reward` have a row for each arm, and a column for each period."""
        decisions, reward = self._table[:, : self._used].transpose(0, 2, 1)
        return {
            "start": self._start,
            "seconds": self._seconds,
            "decisions": decisions.astype(int).tolist(),
            "reward": reward.tolist(),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self._start, self._seconds = (
            float(saved["start"]),
            checks.positive("seconds", saved["seconds"]),
        )
        self._used = len(saved["decisions"][0])
        self._table[:, : self._used] = np.transpose(
            [saved["decisions"], saved["reward"]], (0, 2, 1)
        )
