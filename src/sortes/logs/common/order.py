"""Telling a log in the order of its decisions from one that a query or a spreadsheet has sorted."""

import math

import numpy as np

from sortes.core.arrays import Floats
from sortes.logs.common.grouping import Codes

_MAX_ERRORS = 6
# Sorted rewards cross their median far less often than this share of what chance gives.
_MIN_CROSSINGS = 0.1


def sorted_by(arms: Codes, rewards: Floats, propensities: Floats) -> str | None:
    """The word "arm" or "reward", if the rows come in runs of it that are too long for chance."""
    # Real logs have short bursts, so a sorted one must repeat most arms that chance would change.
    repeats = arms[1:] == arms[:-1]
    if np.count_nonzero(repeats) > (repeats.size + propensities[1:].sum()) / 2:
        # Whatever the logger, these weights average at most 1.
        weights = repeats / propensities[1:]
        if weights.sum() - weights.size > _MAX_ERRORS * math.sqrt((weights**2).sum()):
            return "arm"
    known = rewards[~gaps] if (gaps := np.isnan(rewards)).any() else rewards
    if known.size:
        median = np.median(known[:: 1 + known.size // 1000])
        for side in (known > median, known < median):
            count = np.count_nonzero(side)
            expected = 2 * count * (1 - count / side.size)
            if np.count_nonzero(side[1:] != side[:-1]) + 1 < _MIN_CROSSINGS * expected:
                return "reward"
    return None
