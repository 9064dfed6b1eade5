"""A log of decisions as inverse propensity sums by period and arm, in a table of bounded size.

A period is a run of decisions in one stratum. Its predicted propensities say how much it will
weigh in each comparison. When the table is full, the two most alike periods become one.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.verdicts.overflow import Overflow
from sortes.verdicts.pairs import guessed_extremes
from sortes.verdicts.propensities import Propensities, mismatch
from sortes.verdicts.sums import (
    FIELDS,
    FORGOTTEN,
    TRIALS,
    count_decisions,
    count_rewards,
    scale_weights,
)

MIXED = 0
"""The stratum of the decisions whose sets of eligible arms were too many to keep apart."""
PAST = -1
"""The stratum of the counts from before the first decision."""
_ROWS, _ROWS_PER_STRATUM = 44, 4
_HEAVIEST = 1e9
MAX_STRATA = 256
# With many arms the tables are wide, and there is capacity for fewer strata.
_MAX_STRATA_TIMES_ARMS, _MIN_STRATA = 20_000, 20


def max_strata(arms: int) -> int:
    return min(max(_MAX_STRATA_TIMES_ARMS // max(arms, 1), _MIN_STRATA), MAX_STRATA)


@compiled
class Periods(NamedTuple):
    """The rows that are in use come first, in the order in which they began."""

    sums: Floats
    predicted: Floats
    sizes: Floats
    """The trials of all arms."""
    firsts: Ints
    lasts: Ints
    """The numbers of a period's first and last decisions."""
    strata: Ints
    propensities: Propensities
    overflow: Overflow
    """The MIXED decisions once more. It has no arms while there are strata to spare."""
    paid: Floats
    totals: Floats
    sums_of_squares: Floats
    """These three are each arm's plain sums of its rewards other than 0."""
    extremes: Floats
    rows: Ints
    capacity: Ints
    decisions: Ints
    unit_weight_at: Ints
    half_life: Floats

    @classmethod
    def create(cls, strata: int, arms: int, half_life: float | None = None) -> Self:
        rows = _ROWS + _ROWS_PER_STRATUM * strata
        return cls(
            sums=np.zeros((rows, arms, FIELDS)),
            predicted=np.zeros((rows, arms)),
            sizes=np.zeros(rows),
            firsts=np.zeros(rows, np.int64),
            lasts=np.zeros(rows, np.int64),
            strata=np.zeros(rows, np.int64),
            propensities=Propensities.create(strata, arms),
            overflow=Overflow.create(arms * (strata >= max_strata(arms))),
            paid=np.zeros(arms),
            totals=np.zeros(arms),
            sums_of_squares=np.zeros(arms),
            extremes=np.array([math.inf, -math.inf]),
            rows=np.zeros(1, np.int64),
            capacity=np.array([_ROWS]),
            decisions=np.zeros(1, np.int64),
            unit_weight_at=np.zeros(1, np.int64),
            half_life=np.array([half_life or math.inf], np.float64),
        )

    def discount(self, number: int) -> float:
        """Forgetting makes each new decision heavier, which spares it from visiting the old."""
        if self.half_life[0] == math.inf:
            return 1.0
        return float(2 ** ((number - self.unit_weight_at[0]) / self.half_life[0]))

    def row_of(self, number: int, stratum: int) -> int:
        """The period of a decision, or -1 if the stratum has none."""
        row = self.rows[0] - 1
        while row >= 0 and (self.strata[row] != stratum or self.firsts[row] > number):
            row -= 1
        return int(row)

    def open_period(self, stratum: int) -> int:
        """The period of the stratum's next decision."""
        row = self.row_of(self.decisions[0] + 1, stratum)
        if row < 0 or self.propensities.period_is_over(stratum):
            self.capacity[0] += _ROWS_PER_STRATUM * (row < 0)
            return _begin_period(self, stratum)
        return row

    def add_decisions(self, row: int, arm: int, propensity: float, n: int) -> None:
        """Add `n` alike decisions."""
        self.decisions[0] += n
        if self.discount(self.decisions[0]) > _HEAVIEST:
            _rescale(self)
        discount = self.discount(self.decisions[0])
        count_decisions(self.sums, row, arm, discount, propensity, n)
        self.sizes[row] += n * discount
        self.lasts[row] = self.decisions[0]
        if self.propensities.record(self.strata[row], arm, propensity, n):
            self.propensities.reallocate(self.strata[row], arm, self.predicted[row])

    def add_rewards(
        self, row: int, arm: int, number: int, propensity: float, reward: float, n: int
    ) -> None:
        """Give `n` alike decisions this reward. With an `n` of -1, take it back."""
        discount = self.discount(number)
        count_rewards(self.sums, row, arm, discount / propensity, reward, n)
        self.extremes[0] = min(self.extremes[0], reward)
        self.extremes[1] = max(self.extremes[1], reward)
        if reward != 0:
            self.paid[arm] += n * discount
            self.totals[arm] += n * discount * reward
            self.sums_of_squares[arm] += n * discount * reward**2


@compiled(inline=False)
def _begin_period(periods: Periods, stratum: int) -> int:
    if periods.rows[0] >= periods.capacity[0]:
        _merge_most_alike(periods)
    row = periods.rows[0]
    periods.rows[0] += 1
    periods.firsts[row] = periods.lasts[row] = periods.decisions[0] + 1
    periods.strata[row] = stratum
    periods.propensities.begin_period(stratum, periods.half_life[0], periods.predicted[row])
    return int(row)


@compiled(inline=False)
def _merge_most_alike(periods: Periods) -> None:
    """The pair keeps the earlier prediction, which was made before either period."""
    rows, arms = periods.rows[0], periods.paid.size
    least, into, gone = math.inf, 0, 0
    for row in range(1, rows):
        earlier = periods.row_of(periods.firsts[row] - 1, periods.strata[row])
        # Among periods that are alike, the smallest go first.
        cost = 1e-3 / arms
        for arm in range(arms if earlier >= 0 else 0):
            cost += mismatch(periods.predicted[row, arm], periods.predicted[earlier, arm])
        cost *= periods.sizes[row]
        if earlier >= 0 and (cost < least or gone == 0):
            least, into, gone = cost, earlier, row
    periods.lasts[into] = periods.lasts[gone]
    periods.sizes[into] += periods.sizes[gone]
    for arm in range(arms):
        for field in range(FIELDS):
            periods.sums[into, arm, field] += periods.sums[gone, arm, field]
    for row in range(gone, rows - 1):
        periods.firsts[row], periods.lasts[row] = periods.firsts[row + 1], periods.lasts[row + 1]
        periods.sizes[row], periods.strata[row] = periods.sizes[row + 1], periods.strata[row + 1]
        for arm in range(arms):
            periods.predicted[row, arm] = periods.predicted[row + 1, arm]
            for field in range(FIELDS):
                periods.sums[row, arm, field] = periods.sums[row + 1, arm, field]
    periods.sums[rows - 1] = 0.0
    periods.sizes[rows - 1] = 0.0
    periods.rows[0] -= 1


@compiled(inline=False)
def _rescale(periods: Periods) -> None:
    """Give the latest decision a weight of 1 again."""
    factor = 1 / periods.discount(periods.decisions[0])
    periods.unit_weight_at[0] = periods.decisions[0]
    scale_weights(periods.sums, periods.sizes, factor)
    scale_weights(periods.overflow.sums, periods.overflow.sizes, factor)
    for arm in range(periods.paid.size):
        kept = factor if periods.paid[arm] * factor > FORGOTTEN else 0.0
        periods.paid[arm] *= kept
        periods.totals[arm] *= kept
        periods.sums_of_squares[arm] *= kept


def add_past(periods: Periods, trials: Floats, totals: Floats, sum_sq_dev: Floats) -> None:
    """Counts from before the first decision, as one period in which all their arms competed."""
    (arms,) = trials.nonzero()
    if not arms.size:
        return
    trials, totals, sum_sq_dev = trials[arms], totals[arms], sum_sq_dev[arms]
    weights, means, squares = (
        trials.sum() / trials,
        totals / trials,
        totals**2 / trials + sum_sq_dev,
    )
    paid = np.maximum(totals**2 / (squares + 1e-300), squares > 0)
    periods.rows[0], periods.strata[0], periods.sizes[0] = 1, PAST, trials.sum()
    periods.predicted[0, arms] = 1 / weights
    periods.sums[0, arms] = np.transpose([
        0 * trials, trials - paid, trials, trials * weights, trials * weights**2, paid * weights,
        paid * weights**2, totals * weights, totals * weights**2, squares * weights**2,
    ])  # fmt: skip
    periods.paid[arms], periods.totals[arms], periods.sums_of_squares[arms] = paid, totals, squares
    seen = guessed_extremes(trials, means, sum_sq_dev)
    periods.extremes[:] = max(seen[0].min(), 0 if means.min() >= 0 else -math.inf), seen[1].max()


def copied(periods: Periods) -> Periods:
    """A copy of the rows in use, for reading only."""
    copies: dict[str, Any] = {"overflow": Overflow(*(table.copy() for table in periods.overflow))}
    for name, table in periods._asdict().items():
        if isinstance(table, np.ndarray):
            copies[name] = table[: periods.rows[0] if table.ndim > 1 else None].copy()
    return periods._replace(**copies)


def plain_sums(periods: Periods, waiting: Floats) -> tuple[Floats, Floats]:
    """Each arm's trials and total reward, after forgetting, without the decisions `waiting`."""
    latest = periods.discount(periods.decisions[0])
    decisions = periods.sums[: periods.rows[0], :, TRIALS].sum(axis=0) / latest
    return np.maximum(decisions - waiting, periods.paid.clip(0) / latest), periods.totals / latest
