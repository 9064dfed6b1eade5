"""The traffic's allocation: Thompson sampling on the standings, above a floor."""

import math

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled, kernel
from sortes.verdicts.standings import Standings

EXPLORATION = 0.12
"""An arm that is not beaten gets at least this part of an even share."""
BEATEN_EXPLORATION = 0.015
"""No arm gets less than this part, so that the log can evaluate any policy."""
CONTEXTUAL_EXPLORATION = 0.2
"""This share of the decisions with a context is spread evenly, whatever the standings."""


@kernel
def allocation(found: Standings, among: Bools, decide: bool, exploration: float) -> Floats:
    """With `decide`, top-two Thompson sampling (Russo, 2016), whose leader plays half the time."""
    shares, total = found.odds.copy(), 0.0
    for arm in range(shares.size):
        total += shares[arm]
    if decide:
        # Each arm's odds of being the best, from the sum of the others, which does not cancel.
        others, odds, total_odds = 0.0, np.empty(shares.size), 0.0
        for arm in range(shares.size):
            others += shares[arm] * (arm != found.leader)
        for arm in range(shares.size):
            odds[arm] = shares[arm] / max(
                others if arm == found.leader else total - shares[arm], 1e-100
            )
            total_odds += odds[arm] * (arm != found.leader)
        for arm in range(shares.size):
            leading = odds[found.leader] - odds[arm] if arm != found.leader else 0.0
            shares[arm] *= 1 + total_odds + leading
    return with_exploration(shares, found, among, exploration)


@kernel
def with_exploration(weights: Floats, found: Standings, among: Bools, exploration: float) -> Floats:
    """A beaten arm's floor falls in proportion as the evidence against it grows."""
    arms, floors = 0, np.zeros(weights.size)
    for arm in range(weights.size):
        arms += among[arm]
    for arm in range(weights.size):
        part = exploration * math.exp(-max(found.behind[arm], 0.0) / 2)
        floors[arm] = among[arm] * max(part, BEATEN_EXPLORATION) / arms
    return above_floors(weights, floors)


@compiled(inline=False)
def above_floors(weights: Floats, floors: Floats) -> Floats:
    """Shares in the ratios of `weights`, but for the arms that those would leave below a floor."""
    shares, scale, last = np.empty(weights.size), math.inf, 0.0
    while scale != last:
        free, left = 0.0, 1.0
        for arm in range(weights.size):
            if weights[arm] > 0 and weights[arm] * scale > floors[arm]:
                free += weights[arm]
            else:
                left -= floors[arm]
        scale, last = min(left / free, scale) if free else scale, scale
    for arm in range(weights.size):
        shares[arm] = max(weights[arm] * scale, floors[arm])
    return shares
