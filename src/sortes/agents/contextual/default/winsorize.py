"""Keeps a wild feature value, such as 999999 for "unknown", from flattening its column for good."""

import math

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.regression.standardizer import Scales

_FEWEST_ROWS = 20
# Values within this many standard deviations are not worth a closer look.
_SUSPECT = 5.0
# How far a value may lie beyond the middle 80% of the recent ones, in widths of that middle.
_REACH = 100.0


@compiled(inline=False)
def winsorize(row: Floats, recent: Floats, scales: Scales) -> None:
    """Limit `row` by the `recent` rows as they came, so that a lasting shift soon gets through."""
    if recent.shape[0] < _FEWEST_ROWS:
        return
    for j in range(row.size):
        gap = row[j] - scales.means[j + 1]
        # A rare level of a category is always far from its mean.
        if row[j] != 1 and gap * gap * scales.weight() > _SUSPECT**2 * scales.squares[j + 1]:
            low, high = _middle(recent, j)
            reach = _REACH * (high - low)
            if reach > 0:
                row[j] = min(max(row[j], low - reach), high + reach)


@compiled(inline=False)
def _middle(rows: Floats, column: int) -> tuple[float, float]:
    """The first and the last decile."""
    low, high, tail = math.inf, -math.inf, rows.shape[0] // 10
    for i in range(rows.shape[0]):
        value, up_to, from_on = rows[i, column], 0, 0
        for other in range(rows.shape[0]):
            up_to += rows[other, column] <= value
            from_on += rows[other, column] >= value
        low = min(low, value) if up_to > tail else low
        high = max(high, value) if from_on > tail else high
    return low, high
