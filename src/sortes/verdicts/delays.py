"""How likely a decision that has no reward yet is to pay after all.

One survival model covers clients that send every outcome and those that send only successes. A
decision stays silent until it gets a zero, or gets paid, or for ever. The estimator of Aalen and
Johansen (1978) learns each arm's hazards of the first two from the delays and the silence so far.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.verdicts.cohorts import Cohorts

ZERO, PAID = 0, 1
# Bins of delay, from a millisecond to 35 years.
_BINS, _BINS_PER_DOUBLING, _SHORTEST = 121, 3, 1e-3
# An arm's hazards are drawn toward those of all arms, by the weight of this many payments.
_POOLING = 0.5
# The cautious estimate lies this many standard errors above the arm's own.
_CAUTION = 2.0
# Rewards are expected until the window ends, or until a multiple of this quantile of the delays.
_QUANTILE, _MULTIPLE = 0.9, 2.0


@compiled
class Delays(NamedTuple):
    counts: Floats
    """By arm, bin and outcome."""
    totals: Floats
    """Of the delays, by arm and bin. Their mean places a fixed delay exactly."""
    frontiers: Ints
    """The number of each arm's latest decision that has a reward."""

    @classmethod
    def create(cls, arms: int) -> Self:
        return cls(np.zeros((arms, _BINS, 2)), np.zeros((arms, _BINS)), np.zeros(arms, np.int64))

    def add(self, number: int, arm: int, reward: float, delay: float, n: int) -> None:
        doublings = math.log2(max(delay, _SHORTEST) / _SHORTEST)
        index = min(math.ceil(_BINS_PER_DOUBLING * doublings), _BINS - 1)
        self.counts[arm, index, PAID if reward != 0 else ZERO] += n
        self.totals[arm, index] += n * max(delay, 0.0)
        self.frontiers[arm] = max(self.frontiers[arm], number)


def longer_than(delays: Delays, seconds: float) -> int:
    """About how many rewards took longer than this."""
    counts = delays.counts.sum(axis=2)
    return int(counts[delays.totals > seconds * counts].sum())


class Silence(NamedTuple):
    """Each arm's silent decisions, oldest first, cut into stretches that are alike."""

    ends: Floats
    """By arm and stretch: how many silent decisions lie in it or before it."""
    likely: Floats
    """The probability that one of them will pay."""
    most: Floats
    """A cautious upper bound on that."""
    expired: Floats
    """By arm: those that are older than the window."""


@compiled(inline=False)
def silence(delays: Delays, cohorts: Cohorts, now: float, window: float) -> Silence:
    arms, counts = delays.frontiers.size, delays.counts
    pooled, pooled_totals = np.zeros((_BINS, 2)), np.zeros(_BINS)
    for arm in range(arms):
        for index in range(_BINS):
            pooled[index, ZERO] += counts[arm, index, ZERO]
            pooled[index, PAID] += counts[arm, index, PAID]
            pooled_totals[index] += delays.totals[arm, index]
    # The bins in use, from the longest delay down. A stretch ends at each, and at the horizon.
    bins, used, zeros, paid, frontier = np.empty(_BINS, np.int64), 0, 0.0, 0.0, 0
    for index in range(_BINS - 1, -1, -1):
        bins[used] = index
        used += pooled[index, ZERO] + pooled[index, PAID] > 0
        zeros, paid = zeros + pooled[index, ZERO], paid + pooled[index, PAID]
    for arm in range(arms):
        frontier = max(frontier, delays.frontiers[arm])

    shape = arms, used + 2
    found = Silence(np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(arms))
    ages, horizons = np.empty(used + 1), np.empty(arms, np.int64)
    at_risk, pooled_at_risk = np.zeros((arms, _BINS)), np.zeros(_BINS)
    for arm in range(arms):
        horizons[arm], horizon = 0, max(window, _MULTIPLE * _long_delay(counts[arm]))
        for i in range(used):
            index = bins[i]
            own = counts[arm, index, ZERO] + counts[arm, index, PAID]
            age = (
                delays.totals[arm, index] / own
                if own
                else pooled_totals[index] / (pooled[index, ZERO] + pooled[index, PAID])
            )
            horizons[arm] += age >= horizon
            ages[i + (age < horizon)] = age
        ages[horizons[arm]] = horizon
        # Where zeros are sent too, an arm whose answers have stopped is held up and not failing.
        heard = delays.frontiers[arm] if zeros else frontier
        found.expired[arm] = _count_older(cohorts, arm, heard, now, window, ages, found.ends[arm])
        answered = 0.0
        for i in range(used):
            answered += counts[arm, bins[i], ZERO] + counts[arm, bins[i], PAID]
            at_risk[arm, bins[i]] = answered + found.ends[arm, i + (i >= horizons[arm])]
            pooled_at_risk[bins[i]] += at_risk[arm, bins[i]]

    weight = _POOLING * (pooled_at_risk[bins[used - 1]] + 1) / (paid + 1) if used else 0.0
    for arm in range(arms):
        likely = own = variance = answered = 0.0
        for stretch in range(used + 1):
            if stretch == horizons[arm]:
                # The cautious estimate allows for one more payment, at the last moment.
                own += (1 - own) / (answered + found.ends[arm, stretch] + 1)
            else:
                index = bins[stretch - (stretch > horizons[arm])]
                risk, borrowed = at_risk[arm, index], weight / pooled_at_risk[index]
                pays = (counts[arm, index, PAID] + borrowed * pooled[index, PAID]) / (risk + weight)
                fails = (counts[arm, index, ZERO] + borrowed * pooled[index, ZERO]) / (
                    risk + weight
                )
                likely = pays + (1 - pays - fails) * likely
                risk = max(risk, 1.0)
                pays, fails = counts[arm, index, PAID] / risk, counts[arm, index, ZERO] / risk
                own = pays + (1 - pays - fails) * own
                variance = pays * (1 - pays) / risk + (1 - pays - fails) ** 2 * variance
                answered += counts[arm, index, ZERO] + counts[arm, index, PAID]
            found.likely[arm, stretch + 1] = min(likely, 1.0)
            found.most[arm, stretch + 1] = min(
                max(own + _CAUTION * math.sqrt(variance), likely), 1.0
            )
    return found


@compiled
def _long_delay(counts: Floats) -> float:
    """The upper edge of the bin that holds the payments' `_QUANTILE`."""
    left = 0.0
    for index in range(_BINS):
        left += _QUANTILE * counts[index, PAID]
    for index in range(_BINS):
        left -= counts[index, PAID]
        if left <= 0:
            return float(_SHORTEST * 2 ** (index / _BINS_PER_DOUBLING))
    return 0.0


@compiled(inline=False)
def _count_older(
    cohorts: Cohorts, arm: int, heard: int, now: float, window: float, ages: Floats, out: Floats
) -> float:
    """Fill `out` with the silent decisions that are at least each age, and then with all of them.

    Decisions after the number `heard` have no age until they expire, since a pause in the rewards
    says nothing about them. Returns how many have expired.
    """
    i, older, total, expired = 0, 0.0, 0.0, 0.0
    for row in range(cohorts.rows[0]):
        silent = aged = cohorts.silent[row, arm]
        trials = cohorts.trials[row, arm]
        if silent <= 0:
            continue
        total += silent
        youngest = max(now - cohorts.ends[row], 0.0) + 1e-6
        if youngest >= window:
            expired += silent
        elif cohorts.lasts[row] > heard:
            unheard = trials * (1 - cohorts.share_until(row, heard))
            # The arms' decisions are only roughly even within a cohort, which matters if few fail.
            doubt = 2 * math.sqrt(unheard) * (1 - (silent - unheard) / max(trials - unheard, 1.0))
            aged = max(silent - unheard - max(doubt, 0.0), 0.0)
        # Of decisions that all get answers, the silent ones are the latest.
        span = (cohorts.ends[row] - cohorts.starts[row]) * silent / trials
        while i < ages.size and ages[i] > youngest:
            out[i] = older + aged * max(youngest + span - ages[i], 0.0) / (span + 1e-300)
            i += 1
        older += aged
    for rest in range(i, ages.size):
        out[rest] = older
    out[ages.size] = total
    return expired
