"""Decisions counted by age and arm, in a table that stays small however many there are."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled

_INSTANT = 1e-3
# More rows than `_merge` can leave, whatever the window.
_ROWS = 384
# A cohort spans at most this share of its age and, until it has expired, of the window.
_SPAN_PER_AGE, _SPAN_PER_WINDOW = 1 / 4, 1 / 32
_ENOUGH_VOTES = 1000


@compiled
class Cohorts(NamedTuple):
    """Each row holds the decisions of one stretch of time, oldest first."""

    trials: Floats
    silent: Floats
    """Those that have no reward."""
    starts: Floats
    ends: Floats
    lasts: Ints
    """The number of a cohort's last decision."""
    rows: Ints
    behind: Ints
    """How many decisions in a row have had times before the last cohort's."""

    @classmethod
    def create(cls, arms: int) -> Self:
        return cls(
            trials=np.zeros((_ROWS, arms)),
            silent=np.zeros((_ROWS, arms)),
            starts=np.zeros(_ROWS),
            ends=np.zeros(_ROWS),
            lasts=np.zeros(_ROWS, np.int64),
            rows=np.zeros(1, np.int64),
            behind=np.zeros(1, np.int64),
        )

    def add(self, number: int, time: float, arm: int, n: int, window: float) -> None:
        """Count `n` decisions, the last of which has this number."""
        if self.rows[0] and time < self.ends[self.rows[0] - 1]:
            time = _settle_clocks(self, number, time, n)
        else:
            self.behind[0] = 0
        if self.rows[0] == 0 or time - self.starts[self.rows[0] - 1] > _INSTANT:
            if self.rows[0] == _ROWS:
                _merge(self, time, window)
            self.starts[self.rows[0]] = time
            self.rows[0] += 1
        row = self.rows[0] - 1
        self.ends[row], self.lasts[row] = time, number
        self.trials[row, arm] += n
        self.silent[row, arm] += n

    def row_of(self, number: int) -> int:
        low, high = 0, self.rows[0] - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.lasts[middle] < number else (low, middle)
        return low

    def share_until(self, row: int, number: int) -> float:
        """The share of a cohort's decisions whose numbers are at most this."""
        before = self.lasts[row - 1] if row else 0
        return float(min(max((number - before) / (self.lasts[row] - before), 0.0), 1.0))


@compiled(inline=False)
def _settle_clocks(cohorts: Cohorts, number: int, time: float, n: int) -> float:
    """The time to file a decision under, when the clock has gone back. The majority is right."""
    last = row = cohorts.rows[0] - 1
    while row >= 0 and cohorts.ends[row] > time:
        row -= 1
    cohorts.behind[0] += n
    ahead = number - cohorts.behind[0] - (cohorts.lasts[row] if row >= 0 else 0)
    if cohorts.behind[0] < min(ahead, _ENOUGH_VOTES):
        return float(cohorts.ends[last])
    for later in range(row + 1, last + 1):
        cohorts.starts[later], cohorts.ends[later] = min(cohorts.starts[later], time), time
    cohorts.behind[0] = 0
    return time


@compiled(inline=False)
def _merge(cohorts: Cohorts, now: float, window: float) -> None:
    into = 0
    for row in range(1, _ROWS):
        age, span = now - cohorts.ends[row], cohorts.ends[row] - cohorts.starts[into]
        longest = min(age * _SPAN_PER_AGE, age if age >= window else window * _SPAN_PER_WINDOW)
        if span > longest and into < _ROWS - 2:
            into += 1
            cohorts.starts[into] = cohorts.starts[row]
        cohorts.ends[into], cohorts.lasts[into] = cohorts.ends[row], cohorts.lasts[row]
        for arm in range(cohorts.trials.shape[1] if into < row else 0):
            cohorts.trials[into, arm] += cohorts.trials[row, arm]
            cohorts.silent[into, arm] += cohorts.silent[row, arm]
            cohorts.trials[row, arm] = cohorts.silent[row, arm] = 0.0
    cohorts.rows[0] = into + 1
