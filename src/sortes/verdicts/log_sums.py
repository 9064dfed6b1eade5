"""All that a live experiment remembers of its log, and what that says of the rewards to come."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled, kernel
from sortes.verdicts.cohorts import Cohorts
from sortes.verdicts.delays import DELAYS, Delays, Silence, silence
from sortes.verdicts.periods import Periods
from sortes.verdicts.sums import SILENT


class Pending(NamedTuple):
    """By period and arm, the probability that a silent decision will pay; the rest is by arm."""

    likely: Floats
    most: Floats
    expired: Floats
    waiting: Floats
    """The silent decisions that are too young to count as zeros."""
    outstanding: Floats
    """How many trials the payments to come stand for. Early zeros make it exceed `waiting`."""


@compiled
class LogSums(NamedTuple):
    periods: Periods
    cohorts: Cohorts
    delays: Delays
    changes: Floats
    """Of totals after their first reward, by arm and delay. `later_rewards` keeps them."""

    @classmethod
    def create(cls, strata: int, arms: int, half_life: float | None = None) -> Self:
        periods, delays = Periods.create(strata, arms, half_life), Delays.create(arms)
        return cls(periods, Cohorts.create(arms), delays, np.zeros((arms, DELAYS.size, 3)))

    def add_decisions(
        self, row: int, arm: int, propensity: float, time: float, window: float, n: int
    ) -> None:
        """`row` comes from `periods.open_period`."""
        self.periods.add_decisions(row, arm, propensity, n)
        self.cohorts.add(self.periods.decisions[0], time, arm, n, window)

    def add_rewards(
        self,
        number: int,
        stratum: int,
        arm: int,
        propensity: float,
        reward: float,
        delay: float,
        n: int,
    ) -> None:
        """The first reward of `n` alike decisions."""
        row = self.periods.row_of(number, stratum)
        self.periods.add_rewards(row, arm, number, propensity, reward, n)
        self.cohorts.silent[self.cohorts.row_of(number), arm] -= n
        self.delays.add(number, arm, reward, delay, n)


@kernel
def pending(log_sums: LogSums, now: float, window: float) -> Pending:
    periods, cohorts = log_sums.periods, log_sums.cohorts
    rows, arms = periods.rows[0], periods.paid.size
    silent = silence(log_sums.delays, cohorts, now, window)
    shape = rows, arms
    found = Pending(
        np.zeros(shape), np.zeros(shape), silent.expired, np.zeros(arms), np.zeros(arms)
    )
    # A period's silent decisions are found among the cohorts' by the decisions' numbers.
    before = np.zeros((cohorts.rows[0] + 1, arms))
    for row in range(cohorts.rows[0]):
        for arm in range(arms):
            before[row + 1, arm] = before[row, arm] + cohorts.silent[row, arm]
    for row in range(rows if cohorts.rows[0] else 0):
        first, last = cohorts.row_of(periods.firsts[row]), cohorts.row_of(periods.lasts[row])
        start = cohorts.share_until(first, periods.firsts[row] - 1)
        end = cohorts.share_until(last, periods.lasts[row])
        for arm in range(arms):
            low = before[first, arm] + start * cohorts.silent[first, arm]
            high = before[last, arm] + end * cohorts.silent[last, arm]
            if periods.sums[row, arm, SILENT] > 0 and high > silent.ends[arm, 0]:
                likely, most, _ = _sum_between(silent, arm, low, high)
                found.likely[row, arm] = likely / (high - low)
                found.most[row, arm] = most / (high - low)
    for arm in range(arms):
        _, _, waiting = _sum_between(silent, arm, silent.expired[arm], math.inf)
        payments, _, _ = _sum_between(silent, arm, 0.0, math.inf)
        rate = silent.likely[arm, -1]
        found.waiting[arm] = waiting
        found.outstanding[arm] = payments / rate if rate > 0 else waiting
    return found


@compiled(inline=False)
def _sum_between(silent: Silence, arm: int, low: float, high: float) -> tuple[float, float, float]:
    """Over a range of an arm's silent decisions: the likely payments, the most, and the waiting."""
    likely = most = waiting = 0.0
    rate = silent.likely[arm, -1]
    for stretch in range(silent.ends.shape[1]):
        count = min(silent.ends[arm, stretch], high) - low
        if count > 0:
            likely += count * silent.likely[arm, stretch]
            most += count * silent.most[arm, stretch]
            waiting += count * (min(silent.likely[arm, stretch] / rate, 1.0) if rate > 0 else 1.0)
            low += count
    return likely, most, waiting
