"""Winsorizing keeps an outlier, such as 999999 for "unknown", from flattening its column."""

import math

from sortes.core.arrays import Floats
from sortes.core.jit import compiled, kernel
from sortes.posteriors.regression.standardizer import Standardizer

_MIN_ROWS = 4
# Values within this many standard deviations are not worth a closer look.
_SUSPECT = 5.0


@compiled(inline=False)
def winsorize(row: Floats, recent: Floats, standardizer: Standardizer, widths: float) -> None:
    """Limit `row` by the `recent` rows as they came, so that a lasting shift soon gets through."""
    if recent.shape[0] < _MIN_ROWS:
        return
    for j in range(row.size):
        gap = row[j] - standardizer.means[j + 1]
        # A rare level of a category is always far from its mean.
        if (
            row[j] != 1
            and gap * gap * standardizer.weight()
            > _SUSPECT * _SUSPECT * standardizer.squares[j + 1]
        ):
            low, high = _middle(recent, j)
            reach = widths * (high - low)
            if reach > 0:
                row[j] = min(max(row[j], low - reach), high + reach)


@kernel
def winsorized(recent: Floats, standardizer: Standardizer, widths: float) -> Floats:
    rows = recent.copy()
    for i in range(rows.shape[0]):
        winsorize(rows[i], recent, standardizer, widths)
    return rows


@compiled(inline=False)
def _middle(rows: Floats, column: int) -> tuple[float, float]:
    """The first and the last decile."""
    low, high, tail = math.inf, -math.inf, max(rows.shape[0] // 10, 1)
    for i in range(rows.shape[0]):
        value, up_to, from_on = rows[i, column], 0, 0
        for other in range(rows.shape[0]):
            up_to += rows[other, column] <= value
            from_on += rows[other, column] >= value
        low = min(low, value) if up_to > tail else low
        high = max(high, value) if from_on > tail else high
    return low, high
