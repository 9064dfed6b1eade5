"""What later orders, refunds and late sales will add to the decisions that are still young.

This is the chain ladder of insurers: a young decision is expected to get, at each greater age, what
the same arm's older decisions got at that age. It moves no estimate. It only holds back a winner
whose lead those changes would take away.
"""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.verdicts.delays import DELAYS, PAID, ZERO, horizon_of
from sortes.verdicts.log_sums import LogSums
from sortes.verdicts.weighting import MOST, Reading

SLICES = 16
# The fields of `LogSums.changes`. PAID counts the totals that left zero, and _EMPTIED those that
# came back to it.
_ADDED, _EMPTIED = 0, 2
# A change that comes sooner than this many seconds is a part of the same visit.
_SAME_VISIT = 60.0
# `benchmarks.tuning.verdicts_later` chooses the next two.
# The projection is multiplied by this, since more may come at ages that no decision has reached.
_CAUTION = 4.0
# The greatest ages are known from few decisions, so this share of the arm's is added to them.
_DAMPING = 0.1


class LaterRewards(NamedTuple):
    expected: Floats
    """For each of SLICES equal parts of the log, and each arm: what a decision has yet to get."""
    zeros_may_pay: bool
    """Sales have replaced zeros that were sent, and it is too early to tell how late they come."""

    def mapped(self, arms: Floats) -> "LaterRewards":
        """For other arms. The matrix has a 1 where the arm of a row is that of a column."""
        return LaterRewards(self.expected @ arms, self.zeros_may_pay)


def add_changes(
    log_sums: LogSums, arms: Ints, delays: Floats, totals: Floats, previous: Floats
) -> None:
    """Take in changes to totals. Each delay is counted from the decision."""
    late, bins = delays >= _SAME_VISIT, np.searchsorted(DELAYS, delays).clip(max=DELAYS.size - 1)
    added, was_zero, is_zero = late * (totals - previous), previous == 0, totals == 0
    fields = added, late & was_zero & ~is_zero, is_zero & ~was_zero
    np.add.at(log_sums.changes, (arms, bins), np.transpose(fields))


def later_rewards(
    log_sums: LogSums, reading: Reading, now: float, window: float
) -> LaterRewards | None:
    changes, cohorts, rows = log_sums.changes, log_sums.cohorts, log_sums.cohorts.rows[0]
    # A sale that came after the window shows that there may be more at ages not yet reached.
    late = log_sums.delays.counts[..., PAID] * (window < DELAYS)
    added = changes[..., _ADDED] + late * reading.payments[:, None]
    if not added.any():
        return None
    trials, lasts = cohorts.trials[:rows], cohorts.lasts[:rows]
    oldest, youngest = now - cohorts.starts[:rows], now - cohorts.ends[:rows]
    older = ((oldest - DELAYS[:, None]) / (oldest - youngest + 1e-9)).clip(0, 1)
    weights = _CAUTION / (older @ trials + _DAMPING * trials.sum(axis=0) + 1)

    ages = np.interp((np.arange(SLICES) + 0.5) * lasts[-1] / SLICES, lasts, youngest)
    # An order that follows a full refund replaces no zero that was sent.
    replacing = changes[(changes[..., PAID] - changes[..., _EMPTIED]).sum(axis=1) > 0]
    return LaterRewards(
        (ages[:, None] < DELAYS) @ (weights * added.T),
        any(oldest[0] < horizon_of(counts, window) for counts in replacing),
    )


def may_be_lost(log_sums: LogSums, minimize: bool) -> bool:
    """Whether a missing reward looks more like a lost measurement than the best of outcomes.

    So it does with loading times: most decisions have one, and each is worse than zero.
    """
    periods, answers = log_sums.periods, log_sums.delays.counts.sum(axis=(0, 1))
    zero_is_best = periods.extremes[0] > 0 if minimize else periods.extremes[1] < 0
    return bool(zero_is_best and not answers[ZERO] and answers[PAID] > periods.decisions[0] / 2)


def with_lost(
    later: LaterRewards | None, log_sums: LogSums, missing: Floats, payments: Floats
) -> LaterRewards:
    """Each arm's `missing` rewards count as zeros, but may be as large as its others."""
    shares = (missing / (log_sums.cohorts.trials.sum(axis=0) + 1)).clip(0, 1)
    expected, zeros_may_pay = later or (np.zeros((SLICES, 1)), False)
    return LaterRewards(expected + payments * shares, zeros_may_pay)


def allow_for(later: LaterRewards, reading: Reading) -> None:
    """Enter them in the reading's cautious scenarios."""
    periods, rows = reading.periods, reading.periods.rows[0]
    edges = np.linspace(0, periods.decisions[0], SLICES + 1)
    starts, ends = periods.firsts[:rows, None] - 1, periods.lasts[:rows, None]
    overlaps = (np.minimum(ends, edges[1:]) - np.maximum(starts, edges[:-1])).clip(0)
    reading.later[:] = overlaps / (ends - starts) @ later.expected
    if later.zeros_may_pay:
        reading.to_come[MOST, periods.firsts[:rows] > 0] = 1.0
