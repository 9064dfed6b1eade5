"""Where most of a feature's values lie, however far off the rest are, such as -999 for unknown."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled

_ROWS = 32


@compiled
class RecentRows(NamedTuple):
    rows: Floats
    """A ring, which its owner fills."""
    rounds: Floats
    values: Floats

    @classmethod
    def create(cls, rows: Floats, rounds: Floats) -> Self:
        return cls(rows, rounds, np.zeros(_ROWS))

    @compiled(inline=False)
    def bulk(self, feature: int) -> tuple[float, float]:
        """The middle and the width of the shortest interval that holds most distinct values."""
        values, distinct, last = self.values, 0, -math.inf
        while True:
            following = math.inf
            for i in range(min(int(self.rounds[0]), _ROWS)):
                if last < self.rows[i, feature] < following:
                    following = self.rows[i, feature]
            if following == math.inf:
                break
            values[distinct] = last = following
            distinct += 1
        middle, width = 0.0, math.inf
        for i in range(distinct - distinct // 2 if distinct > 2 else 0):
            if values[i + distinct // 2] - values[i] < width:
                width = values[i + distinct // 2] - values[i]
                middle = values[i] + width / 2
        return middle, width
