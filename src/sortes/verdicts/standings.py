"""Which arm leads, and how far behind it each other arm is. Traffic and verdict both follow it."""

import math
from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled, kernel
from sortes.verdicts.pairs import (
    FALSE_WINNERS,
    Contrast,
    anytime_bound,
    anytime_surplus,
    contrast,
    is_negligible,
)
from sortes.verdicts.periods import Periods
from sortes.verdicts.sums import TRIALS
from sortes.verdicts.weighting import LIKELY, Reading, cautious, weigh_pair, weighted_sample

_MAX_CHANGES_OF_LEAD = 3
_SUREST = 8.0


class Standings(NamedTuple):
    leader: int
    odds: Floats
    """The odds that each arm is better than the leader; 0 for those outside the comparison."""
    beaten: Floats
    """The `anytime_surplus` by which the leader beats each arm, directly or through another."""
    behind: Floats
    """The same for whichever arm beats it most clearly."""
    close: Bools
    """Whether the arm's gap to the leader is shown to be negligible."""


@kernel
def most_tried(periods: Periods, among: Bools) -> int:
    """Ties go by the data, since an export does not keep the order of the arms."""
    best, most = 0, (-1.0, 0.0)
    for arm in range(among.size):
        trials = 0.0
        for row in range(periods.rows[0]):
            trials += periods.sums[row, arm, TRIALS]
        if among[arm] and (trials, periods.totals[arm]) > most:
            best, most = arm, (trials, periods.totals[arm])
    return best


@kernel
def standings(reading: Reading, among: Bools, minimize: bool) -> Standings:
    """Every arm meets the most tried one, and then whichever is ahead of that.

    What the earlier meetings showed is kept, since a new leader may have met few of the others.
    """
    arms, weights = among.size, np.empty(reading.periods.rows[0])
    odds, beaten, behind = np.ones(arms), np.full(arms, -1.0), np.full(arms, -1.0)
    leads, surpluses, close = np.zeros(arms), np.zeros(arms), np.zeros(arms, np.bool_)
    leader = former = challenger = most_tried(reading.periods, among)
    for _ in range(_MAX_CHANGES_OF_LEAD + 1):
        former, leader = leader, challenger
        leads[leader], surpluses[leader] = 0.0, -1.0
        for arm in range(arms):
            if among[arm] and arm != leader:
                upper, lower = (arm, leader) if minimize else (leader, arm)
                leads[arm], surpluses[arm], close[arm] = _meet(reading, upper, lower, weights)
                challenger = arm if leads[arm] < leads[challenger] else challenger
        for arm in range(arms):
            known = odds[arm] * _odds(leads[former]) if former != leader else math.inf
            odds[arm] = 1.0 if arm == leader else among[arm] * min(_odds(leads[arm]), known)
            beaten[arm] = max(surpluses[arm], min(surpluses[former], beaten[arm]))
            behind[arm] = max(behind[arm], surpluses[arm])
        if challenger == leader:
            break
    return Standings(leader, odds, beaten, behind, close)


@compiled
def has_winner(found: Standings, among: Bools) -> bool:
    others = beaten = 0
    for arm in range(among.size):
        others += among[arm] and arm != found.leader
        beaten += among[arm] and arm != found.leader and found.beaten[arm] > 0
    return 0 < others == beaten


@compiled(inline=False)
def _meet(reading: Reading, upper: int, lower: int, weights: Floats) -> tuple[float, float, bool]:
    """The z-score of the gap, its surplus however pending rewards turn out, and `close`."""
    weigh_pair(reading.periods, upper, lower, False, weights)
    found = _contrast(reading, upper, lower, weights, LIKELY, LIKELY)
    lead, surplus = found.gap / math.sqrt(found.variance), anytime_surplus(found)
    close = found.gap**2 < found.negligible**2 and is_negligible(
        found, anytime_bound(found.variance, found.scale, FALSE_WINNERS)
    )
    if surplus > 0:
        weigh_pair(reading.periods, upper, lower, True, weights)
        least, most = cautious(reading, upper, True), cautious(reading, lower, False)
        surplus = anytime_surplus(_contrast(reading, upper, lower, weights, least, most))
    return lead, surplus, close


@compiled(inline=False)
def _contrast(
    reading: Reading, upper: int, lower: int, weights: Floats, for_upper: int, for_lower: int
) -> Contrast:
    return contrast(
        weighted_sample(reading, upper, lower, weights, for_upper),
        weighted_sample(reading, lower, upper, weights, for_lower),
    )


@compiled
def _odds(lead: float) -> float:
    """That an arm is the better, when the other leads by this z-score."""
    tail = math.erfc(min(max(lead, -_SUREST), _SUREST) / math.sqrt(2)) / 2
    return tail / max(1 - tail, 1e-15)
