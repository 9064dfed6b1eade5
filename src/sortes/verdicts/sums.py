"""Tables of inverse propensity sums, by row, arm and field.

W is a decision's weight, 1 / propensity; R is its reward; and a decision is paid if R is not 0.
Forgetting scales TRIALS and W by a `discount`, and leaves SILENT and UNPAID as they are.
"""

from sortes.core.arrays import Floats
from sortes.core.jit import compiled

SILENT, UNPAID, TRIALS, W, WW, PAID_W, PAID_WW, WR, WWR, WWRR = range(FIELDS := 10)
FORGOTTEN = 1e-30
"""A cell that weighs less is cleared all at once, as its sums would underflow at other times."""


@compiled
def count_decisions(
    sums: Floats, row: int, arm: int, discount: float, propensity: float, n: int
) -> None:
    """They count as zeros until they have rewards."""
    sums[row, arm, SILENT] += n
    sums[row, arm, UNPAID] += n
    sums[row, arm, TRIALS] += n * discount
    sums[row, arm, W] += n * discount / propensity
    sums[row, arm, WW] += n * (discount / propensity) ** 2


@compiled
def count_rewards(sums: Floats, row: int, arm: int, weight: float, reward: float, n: int) -> None:
    """Give `n` alike decisions this reward. With an `n` of -1, take it back."""
    sums[row, arm, SILENT] -= n
    if reward != 0:
        sums[row, arm, UNPAID] -= n
        sums[row, arm, PAID_W] += n * weight
        sums[row, arm, PAID_WW] += n * weight**2
        sums[row, arm, WR] += n * weight * reward
        sums[row, arm, WWR] += n * weight**2 * reward
        sums[row, arm, WWRR] += n * (weight * reward) ** 2


@compiled(inline=False)
def scale_weights(sums: Floats, sizes: Floats, factor: float) -> None:
    """`sizes` has the trials of each row."""
    for row in range(sizes.size):
        sizes[row] *= factor
        for arm in range(sums.shape[1]):
            cell = sums[row, arm]
            kept = factor if cell[TRIALS] * factor > FORGOTTEN else 0.0
            for field in (TRIALS, W, PAID_W, WR):
                cell[field] *= kept
            for field in (WW, PAID_WW, WWR, WWRR):
                cell[field] *= kept * kept
