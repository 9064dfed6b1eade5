"""Decisions counted by age and arm, in a table that stays small however many there are."""

from bisect import bisect_right
from typing import Any

import numpy as np

from sortes.core.arrays import Floats

MADE, SILENT, SILENT_WEIGHT = range(3)
_INSTANT = 1e-3
# More rows than `_merge` can leave, whatever the window.
_ROWS = 384


class Cohorts:
    """Each row holds the decisions of one stretch of time; older stretches are longer.

    For each arm it counts the decisions MADE, those still SILENT (with no reward), and the weight
    of the silent ones under forgetting.
    """

    def __init__(self, window: float) -> None:
        self._window = window
        self.starts: list[float] = []
        self.ends: list[float] = []
        self._table = np.zeros((3, _ROWS, 0))

    @property
    def counts(self) -> Floats:
        """(3, cohorts, arms), oldest first."""
        return self._table[:, : len(self.starts)]

    def add_arms(self, count: int) -> None:
        self._table = np.concatenate([self._table, np.zeros((3, _ROWS, count))], axis=2)

    def add(self, time: float, arm: int, weight: float) -> None:
        """Count a decision, which is no older than those before it."""
        if not self.starts or time - self.starts[-1] > _INSTANT:
            if len(self.starts) == _ROWS:
                self._merge(time)
            self.starts.append(time)
            self.ends.append(time)
        self.ends[-1] = time
        row, table = len(self.starts) - 1, self._table
        table[MADE, row, arm] += 1
        table[SILENT, row, arm] += 1
        table[SILENT_WEIGHT, row, arm] += weight

    def answer(self, time: float, arm: int, weight: float) -> None:
        """The decision made at `time` is silent no longer."""
        row = bisect_right(self.starts, time) - 1
        self._table[SILENT, row, arm] -= 1
        self._table[SILENT_WEIGHT, row, arm] -= weight

    def _merge(self, now: float) -> None:
        """Join neighbours that span under a quarter of their age and 1/32 of the window."""
        firsts = [0]
        for row, end in enumerate(self.ends):
            age, span = now - end, end - self.starts[firsts[-1]]
            if row and age < self._window and span > min(age / 4, self._window / 32):
                firsts.append(row)
        merged = np.add.reduceat(self._table, firsts, axis=1)
        self._table[:] = 0
        self._table[:, : len(firsts)] = merged
        self.starts = [self.starts[row] for row in firsts]
        self.ends = [self.ends[row - 1] for row in [*firsts[1:], _ROWS]]

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts.ravel()
        (places,) = counts.nonzero()
        return {
            "starts": self.starts,
            "ends": self.ends,
            "places": places.tolist(),
            "counts": counts[places].tolist(),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.starts, self.ends = saved["starts"], saved["ends"]
        self.counts.flat[saved["places"]] = saved["counts"]
