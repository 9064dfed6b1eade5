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
DELAYS = _SHORTEST * 2 ** (np.arange(_BINS) / _BINS_PER_DOUBLING)
"""The upper edge of each bin."""
# An arm's hazards are drawn toward those of all arms, by the weight of this many payments.
_POOLING = 0.5
# The cautious estimate lies this many standard errors above the arm's own.
_CAUTION = 2.0
# Rewards are expected until the window ends, or until a multiple of this quantile of the delays.
_QUANTILE, _MULTIPLE = 0.9, 3.0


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


class _Risks(NamedTuple):
    """What the hazards are estimated from. The bins in use run from the longest delay down."""

    bins: Ints
    pooled: Floats
    """The answers of all arms, by bin and outcome."""
    at_risk: Floats
    """By arm and bin: the decisions that are known to have been silent for that long."""
    pooled_at_risk: Floats
    horizons: Ints
    """By arm: how many of the bins lie beyond the time for which rewards are expected."""


@compiled(inline=False)
def silence(delays: Delays, cohorts: Cohorts, now: float, window: float) -> Silence:
    arms, bins, used = delays.frontiers.size, np.empty(_BINS, np.int64), 0
    pooled, mean_delays = np.zeros((_BINS, 2)), np.zeros(_BINS)
    zeros, paid, frontier = 0.0, 0.0, 0
    for arm in range(arms):
        frontier = max(frontier, delays.frontiers[arm])
        for index in range(_BINS):
            pooled[index, ZERO] += delays.counts[arm, index, ZERO]
            pooled[index, PAID] += delays.counts[arm, index, PAID]
            mean_delays[index] += delays.totals[arm, index]
    for index in range(_BINS - 1, -1, -1):
        answers = pooled[index, ZERO] + pooled[index, PAID]
        if answers > 0:
            bins[used] = index
            used += 1
            mean_delays[index] /= answers
            zeros += pooled[index, ZERO]
            paid += pooled[index, PAID]

    # A stretch ends at each bin's mean delay, and at the horizon.
    shape, ages = (arms, used + 2), np.empty(used + 1)
    found = Silence(np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(arms))
    risks = _Risks(
        bins[:used], pooled, np.zeros((arms, _BINS)), np.zeros(_BINS), np.zeros(arms, np.int64)
    )
    for arm in range(arms):
        horizon = horizon_of(delays.counts[arm], window)
        for i in range(used):
            index = bins[i]
            own = delays.counts[arm, index, ZERO] + delays.counts[arm, index, PAID]
            age = delays.totals[arm, index] / own if own else mean_delays[index]
            risks.horizons[arm] += age >= horizon
            ages[i + (age < horizon)] = age
        ages[risks.horizons[arm]] = horizon
        # Where zeros are sent too, an arm whose answers have stopped is held up and not failing.
        heard = delays.frontiers[arm] if zeros else frontier
        found.expired[arm] = _count_older(cohorts, arm, heard, now, window, ages, found.ends[arm])
        answered = 0.0
        for i in range(used):
            index = bins[i]
            answered += delays.counts[arm, index, ZERO] + delays.counts[arm, index, PAID]
            risks.at_risk[arm, index] = answered + found.ends[arm, i + (i >= risks.horizons[arm])]
            risks.pooled_at_risk[index] += risks.at_risk[arm, index]

    rate = (paid + 1) / (risks.pooled_at_risk[bins[used - 1]] + 1) if used else 1.0
    for arm in range(arms):
        _estimate(delays.counts[arm], risks, arm, rate, found)
    return found


@compiled(inline=False)
def _estimate(counts: Floats, risks: _Risks, arm: int, rate: float, out: Silence) -> None:
    """From the oldest stretch to the youngest: pay at the next delay, or stay and pay later.

    The longest delays are known from very few decisions. So the likely estimate adds the unpaid
    decisions that go with one payment, and the cautious one adds a payment at the horizon.
    """
    likely = own = variance = answered = 0.0
    weight, unpaid = _POOLING / rate, 1 / rate - 1
    for stretch in range(risks.bins.size + 1):
        if stretch == risks.horizons[arm]:
            own += (1 - own) / (answered + out.ends[arm, stretch] + 1)
        else:
            index = risks.bins[stretch - (stretch > risks.horizons[arm])]
            paid, zeros, risk = counts[index, PAID], counts[index, ZERO], risks.at_risk[arm, index]
            borrowed = weight / (risks.pooled_at_risk[index] + unpaid)
            pays = (paid + borrowed * risks.pooled[index, PAID]) / (risk + weight)
            fails = (zeros + borrowed * risks.pooled[index, ZERO]) / (risk + weight)
            likely = pays + (1 - pays - fails) * likely

            risk += 1
            stays = 1 - (paid + zeros) / risk
            own = paid / risk + stays * own
            pays = (paid + rate * (zeros > 0)) / risk
            variance = pays * (1 - pays) / risk + stays**2 * variance
            answered += paid + zeros
        out.likely[arm, stretch + 1] = min(likely, 1.0)
        out.most[arm, stretch + 1] = min(max(own + _CAUTION * math.sqrt(variance), likely), 1.0)


@compiled
def horizon_of(counts: Floats, window: float) -> float:
    """For how long an arm's payments are expected, given their counts by bin and outcome."""
    left = 0.0
    for index in range(_BINS):
        left += _QUANTILE * counts[index, PAID]
    for index in range(_BINS):
        left -= counts[index, PAID]
        if left <= 0:
            return float(max(window, _MULTIPLE * _SHORTEST * 2 ** (index / _BINS_PER_DOUBLING)))
    return window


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
        span = cohorts.ends[row] - cohorts.starts[row]
        if youngest < window:
            # Of decisions that all get answers, the silent ones are the latest.
            span *= silent / trials
        while i < ages.size and ages[i] > youngest:
            out[i] = older + aged * max(youngest + span - ages[i], 0.0) / (span + 1e-300)
            i += 1
        older += aged
    for rest in range(i, ages.size):
        out[rest] = older
    out[ages.size] = total
    return expired
