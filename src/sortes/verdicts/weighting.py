"""Each arm's sample from the periods, weighted so that two arms stand for the same visitors.

Within a period, weights of 1 / propensity make each arm stand for all its visitors. Both arms of a
pair then give the period the same weight, so a base rate that drifts cancels out. That weight is
the period's predicted precision, after Hadad, Hirshberg, Zhan, Wager and Athey (2021).
"""

import math
from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled, kernel
from sortes.verdicts import sums
from sortes.verdicts.pairs import TINY, Sample, real_sample
from sortes.verdicts.periods import MIXED, Periods

SURE, LEAST, LIKELY, MOST = range(SCENARIOS := 4)
"""How many of the rewards that may still come are counted. LEAST mirrors MOST about LIKELY."""
# An arm's weights add up to the visitors that it could have had, unless some could not get it.
# It is not compared where this share of them, and this many standard errors, are missing.
_MISSING_SHARE, _MISSING_ERRORS = 0.1, 4.0
# In an arm's own mean, a period weighs less once the arm has under this part of an even share.
_STARVED = 0.1
_FIELDS = len(Sample._fields)
_ALONE = -1


class Reading(NamedTuple):
    """The periods at one moment."""

    periods: Periods
    to_come: Floats
    """By scenario, period and arm: the share of the unpaid decisions that will pay."""
    later: Floats
    """By period and arm: what later orders and refunds may yet add to a decision."""
    payments: Floats
    squared_payments: Floats
    """Each arm's mean reward other than 0, and its mean square."""
    lowest: float
    highest: float
    bounded: bool
    """Whether rewards are known to lie in [0, 1]."""


@kernel
def read(periods: Periods, likely: Floats, most: Floats, bounded: bool) -> Reading:
    """`likely` and `most` are by period and arm: how likely a silent decision is to pay."""
    rows, arms = periods.rows[0], periods.paid.size
    to_come = np.zeros((SCENARIOS, rows, arms))
    for row in range(rows):
        for arm in range(arms):
            if most[row, arm] > 0:
                cell = periods.sums[row, arm]
                silent = cell[sums.SILENT] / max(cell[sums.UNPAID], 1.0)
                least = max(2 * likely[row, arm] - most[row, arm], 0.0)
                # Squaring keeps only the payments that are next to certain.
                to_come[SURE, row, arm] = silent * least**2
                to_come[LEAST, row, arm] = silent * least
                to_come[LIKELY, row, arm] = silent * likely[row, arm]
                to_come[MOST, row, arm] = silent * most[row, arm]
    paid = total = squares = 0.0
    for arm in range(arms):
        paid += periods.paid[arm]
        total += periods.totals[arm]
        squares += periods.sums_of_squares[arm]
    payments, squared, latest = (
        np.empty(arms),
        np.empty(arms),
        periods.discount(periods.decisions[0]),
    )
    for arm in range(arms):
        own = periods.paid[arm]
        if own > 1e-9 * latest:
            payments[arm], squared[arm] = (
                periods.totals[arm] / own,
                periods.sums_of_squares[arm] / own,
            )
        elif paid > 1e-9 * latest:
            payments[arm], squared[arm] = total / paid, squares / paid
        else:
            payments[arm] = squared[arm] = bounded
    # An extreme that was refunded or forgotten no longer fits in the sum of squares.
    largest = math.sqrt(max(squares, 0.0) / latest)
    lowest, highest = max(periods.extremes[0], -largest), min(periods.extremes[1], largest)
    later = np.zeros((rows, arms))
    return Reading(periods, to_come, later, payments, squared, lowest, highest, bounded)


@compiled(inline=False)
def weigh_pair(periods: Periods, arm: int, other: int, strict: bool, out: Floats) -> None:
    """Each period's weight in comparing two arms.

    The MIXED stratum counts through the overflow. For arms beyond that, it counts unless `strict`.
    """
    for row in range(out.size):
        p, q = periods.predicted[row, arm], periods.predicted[row, other]
        fair = _is_covered(periods, row, arm) and _is_covered(periods, row, other)
        if periods.strata[row] == MIXED:
            fair = not strict and max(arm, other) >= periods.overflow.sizes.size
        out[row] = p * q / (p + q) if p > 0 and q > 0 and fair else 0.0


@kernel
def pair_samples(reading: Reading, reference: int) -> Floats:
    """Each arm against one other: by side (the arm, the reference), field, scenario and arm."""
    arms, weights = reading.payments.size, np.empty(reading.periods.rows[0])
    found = np.empty((2, _FIELDS, SCENARIOS, arms))
    for arm in range(arms):
        weigh_pair(reading.periods, arm, reference, True, weights)
        _fill(reading, arm, reference, weights, found[0], arm)
        _fill(reading, reference, arm, weights, found[1], arm)
    return found


@kernel
def own_samples(reading: Reading) -> Floats:
    """Each arm over all the visitors that it could have had: by field, scenario and arm."""
    periods, arms = reading.periods, reading.payments.size
    weights, eligible = np.empty(periods.rows[0]), np.zeros(periods.rows[0])
    found = np.empty((_FIELDS, SCENARIOS, arms))
    for row in range(weights.size):
        for arm in range(arms):
            eligible[row] += periods.predicted[row, arm] > 0
    for arm in range(arms):
        for row in range(weights.size):
            fair = periods.strata[row] == MIXED or _is_covered(periods, row, arm)
            weights[row] = fair * min(periods.predicted[row, arm] * eligible[row] / _STARVED, 1.0)
        _fill(reading, arm, _ALONE, weights, found, arm)
    return found


@compiled(inline=False)
def _fill(
    reading: Reading, arm: int, other: int, weights: Floats, out: Floats, column: int
) -> None:
    for scenario in range(SCENARIOS):
        for field, value in enumerate(weighted_sample(reading, arm, other, weights, scenario)):
            out[field, scenario, column] = value


@compiled(inline=False)
def weighted_sample(
    reading: Reading, arm: int, other: int, weights: Floats, scenario: int
) -> Sample:
    """The arm's sample, to be compared with that of the `other`."""
    periods, rows = reading.periods, weights.size
    w = ww = wr = wwr = wwrr = paid = coming = coming_ww = missing = noise = later = 0.0
    overflows = other != _ALONE and max(arm, other) < periods.overflow.sizes.size
    for row in range(rows + overflows):
        if row < rows:
            h, cell = weights[row], periods.sums[row, arm]
            share = reading.to_come[scenario, row, arm]
        else:
            h, cell = _overflow_weight(periods, arm, other), periods.overflow.sums[other, arm]
            share = _overflow_to_come(reading, arm, other, scenario)
        if h > 0:
            w += h * cell[sums.W]
            wr += h * cell[sums.WR]
            ww += h * h * cell[sums.WW]
            wwr += h * h * cell[sums.WWR]
            wwrr += h * h * cell[sums.WWRR]
            paid += h * cell[sums.PAID_W]
            coming += share * h * (cell[sums.W] - cell[sums.PAID_W])
            coming_ww += share * h * h * (cell[sums.WW] - cell[sums.PAID_WW])
            if other != _ALONE:
                ahead = reading.later[min(row, rows - 1)]
                later += h * cell[sums.W] * (ahead[arm] - ahead[other])
            if row < rows and periods.strata[row] != MIXED:
                missing += h * (periods.sizes[row] - cell[sums.W])
                noise += h * h * _weight_variance(periods, row, arm)
    if ww < TINY or _is_missing(
        missing, w + missing, noise * periods.discount(periods.decisions[0])
    ):
        return Sample(0.0, 0.0, 0.0, 0.0, 1.0 * reading.bounded)
    mean = (wr + coming * reading.payments[arm]) / w
    wwr += coming_ww * reading.payments[arm]
    wwrr += coming_ww * reading.squared_payments[arm]
    variance = max((wwrr - 2 * mean * wwr) / ww + mean * mean, 0.0)
    if later and scenario == cautious(reading, arm, later < 0):
        # Each arm of the pair takes half of the difference.
        mean += later / w / 2
        mean = max(mean, 0.0) if reading.lowest >= 0 else mean
    # Rewards that are only expected add no precision.
    one = ww / w
    trials = w / one * (paid + one) / (paid + max(coming, 0.0) + one)
    if reading.bounded:
        return Sample(trials, min(max(mean, 0.0), 1.0), variance, 0.0, 1.0)
    seen = 0.0 if w - paid - coming > 1e-9 * w else mean
    lowest, highest = min(reading.lowest, mean, seen), max(reading.highest, mean, seen)
    return real_sample(trials, mean, variance, lowest, highest)


@compiled(inline=False)
def _overflow_weight(periods: Periods, arm: int, other: int) -> float:
    """pq / (p + q), as for a period, from the harmonic means of the two arms' propensities."""
    table, sizes = periods.overflow.sums, periods.overflow.sizes
    latest, inverses = periods.discount(periods.decisions[0]), 0.0
    # An arm's own weights do not show the times when it was all but never chosen.
    heaviest = 0.0
    for one in range(sizes.size):
        heaviest = max(heaviest, table[one, one, sums.WW] / (table[one, one, sums.W] + TINY))
    for one, row in ((arm, other), (other, arm)):
        cell, missing = table[row, one], sizes[one] - table[one, one, sums.W]
        if cell[sums.W] <= 0 or _is_missing(missing, sizes[one], sizes[one] * heaviest):
            return 0.0
        # Forgetting shrinks the first, which cannot truly be below the second.
        inverses += max(cell[sums.WW] / cell[sums.W] / latest, cell[sums.W] / cell[sums.TRIALS])
    return 1 / inverses


@compiled(inline=False)
def _overflow_to_come(reading: Reading, arm: int, other: int, scenario: int) -> float:
    """Of an arm's payments to come, any part may be in the decisions that it shared with one."""
    periods, table, coming, highest = reading.periods, reading.periods.overflow.sums, 0.0, 0.0
    for row in range(periods.rows[0] if scenario >= LIKELY else 0):
        if periods.strata[row] == MIXED:
            cell, share = periods.sums[row, arm], reading.to_come[scenario, row, arm]
            coming += share * (cell[sums.W] - cell[sums.PAID_W])
            highest = max(highest, share)
    cell = table[other if scenario == MOST else arm, arm]
    return float(min(coming / max(cell[sums.W] - cell[sums.PAID_W], TINY), highest))


@compiled
def cautious(reading: Reading, arm: int, upper: bool) -> int:
    """The scenario that is least kind to the claim that the arm is the upper one, or the lower."""
    return LEAST if upper == (reading.payments[arm] >= 0) else MOST


@compiled
def _is_covered(periods: Periods, row: int, arm: int) -> bool:
    missing, size = periods.sizes[row] - periods.sums[row, arm, sums.W], periods.sizes[row]
    if missing <= _MISSING_SHARE * size:
        return True
    latest = periods.discount(periods.lasts[row])
    return not _is_missing(missing, size, _weight_variance(periods, row, arm) * latest)


@compiled
def _weight_variance(periods: Periods, row: int, arm: int) -> float:
    """A bound on that of the sum of an arm's weights, in units of the latest discount."""
    cell = periods.sums[row, arm]
    seen = cell[sums.W] ** 2 / (cell[sums.TRIALS] + TINY)
    return float(max(periods.sizes[row] / (periods.predicted[row, arm] + TINY), seen))


@compiled
def _is_missing(missing: float, visitors: float, variance: float) -> bool:
    return missing > _MISSING_SHARE * visitors and missing**2 > _MISSING_ERRORS**2 * variance
