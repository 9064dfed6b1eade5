"""When to draw anew: one state's action often, and the whole MDP as often as can be afforded."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled

_NOW, _DUE, _AFFORDABLE = range(3)

# A state is redrawn when a pair's count has grown by the first factor, and the MDP when a count
# has grown by the second or the time by the third.
_REDRAW_GROWTH, _REPLAN_GROWTH, _TIME_GROWTH = 1.15, 1.3, 1.15
# Plans may draw this many outcomes a step on average, and save up this many. Only large models
# feel the limit.
_WORK_A_STEP, _WORK_SAVED = 120.0, 1e7


@compiled
class Schedule(NamedTuple):
    redraw_at: Floats
    """By pair, as a count of visits; so too `replan_at`."""
    replan_at: Floats
    times: Floats

    @classmethod
    def of(cls, pairs: int) -> Self:
        return cls(np.zeros(pairs), np.zeros(pairs), np.array([0, 0, -math.inf]))

    def steps(self) -> float:
        return float(self.times[_NOW])

    def plan_is_due(self) -> bool:
        return bool(self.times[_NOW] >= self.times[_DUE])

    def update(self, pair: int, visits: float, steps: float, new_state: bool) -> bool:
        """Count `steps` that brought a pair to `visits`. Returns whether to redraw its state."""
        self.times[_NOW] += steps
        if new_state or visits >= self.replan_at[pair]:
            self.times[_DUE] = self.times[_AFFORDABLE]
        if visits < self.redraw_at[pair]:
            return False
        self.redraw_at[pair] = visits * _REDRAW_GROWTH
        return True

    @compiled(inline=False)
    def note_plan(self, visits: Floats, work: float) -> None:
        for pair in range(visits.size):
            self.replan_at[pair] = max(visits[pair] * _REPLAN_GROWTH, visits[pair] + 1)
        times = self.times
        earliest = times[_NOW] - _WORK_SAVED / _WORK_A_STEP
        times[_AFFORDABLE] = max(times[_AFFORDABLE], earliest) + work / _WORK_A_STEP
        times[_DUE] = max(times[_NOW] * _TIME_GROWTH + 1, times[_AFFORDABLE])
