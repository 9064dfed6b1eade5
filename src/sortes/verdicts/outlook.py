"""What is left to learn about each of the leader's challengers, and how long that will take."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.verdicts.pairs import (
    FALSE_WINNERS,
    TINY,
    TYPICAL_GAP,
    Sample,
    bound,
    contrast,
    is_ahead,
    is_negligible,
)

_LEAST_GROWTH = 0.1


class Outlook(NamedTuple):
    """An entry for each arm, as the challenger of its experiment's leader."""

    beaten: Bools
    close: Bools
    """The gap is shown to be negligible."""
    gains: Floats
    """The most by which the arm can be better than the leader."""
    more_trials: Floats
    """About how many more the experiment needs, until the arm is beaten or close."""
    awaited: Bools
    """The arm will be beaten, unless the rewards still to come are a surprise."""


def outlook(
    better: Sample, worse: Sample, shares: tuple[Floats, Floats], *, anytime: bool
) -> Outlook:
    """`better` has the higher mean where the leader is ahead. `shares` are of the traffic."""
    gap, variance, step, scale, negligible = found = contrast(better, worse)
    squared_z = bound(variance, scale, FALSE_WINNERS, anytime=anytime)

    # The gap to plan for is a middling one under the posterior, since the one seen is noisy.
    prior = (TYPICAL_GAP * scale) ** 2
    trust = prior / (prior + variance)
    likely = np.hypot(trust * gap, 2 / 3 * np.sqrt(trust * variance))
    target = np.maximum(likely, negligible - likely) ** 2
    needed = target / bound(target / 9, scale, FALSE_WINNERS, anytime=anytime)
    with np.errstate(all="ignore"):
        growth = np.maximum(variance / needed - 1, _LEAST_GROWTH)
        pairs = better.trials * worse.trials / (better.trials + worse.trials + TINY)
        more = np.where(pairs > 0, growth * pairs * (1 / shares[0] + 1 / shares[1]), np.nan)
    gains = np.sqrt(variance * squared_z) + step - gap
    beaten = is_ahead(found, anytime=anytime)
    return Outlook(beaten, is_negligible(found, squared_z), gains, more, np.zeros_like(beaten))
