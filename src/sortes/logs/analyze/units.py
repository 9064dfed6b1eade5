"""One trial for each user, since the rows of one user are not independent.

The ratio is by the delta method (Deng, Knoblich and Lu 2018). Each user is given the value
R + (y - R x) / mean(x), where R = sum(y) / sum(x) over that user's arm. These values have the mean
R, and the variance of their mean is that of the ratio. A mean under sampling weights is such a
ratio too, in which x is the weight.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option
from sortes.logs.analyze.table_format import Format
from sortes.logs.common.grouping import Codes, group_ids, sums
from sortes.logs.common.repeats import NONE, is_word
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Rows, Table
from sortes.tables.ids import NO_ID
from sortes.tables.inference import column_names

METRICS = {
    "converted": "the share that ever converted",
    "total": "the total of each",
    "mean": "the mean of each one's rows",
    "ratio": "the ratio of their totals, with the delta method",
}
# A few users see two arms by accident. If more do, the arms were not given out by user.
_MAX_MIXED_SHARE, _FEW = 0.2, 10
# The share of rows that may lack a user before another column of users is offered.
_MAX_GAPS = 0.1
_MAX_CONVERTED = 0.9


@dataclass(frozen=True)
class UnitColumn:
    name: str
    guessed: bool
    metric: str | None

    def tells_apart(self, rows: Rows) -> bool:
        """A column such as "Account ID" may be the same in every row, and name no users."""
        return not self.guessed or rows.ids is None or bool((rows.ids != rows.ids[0]).any())


class Units(NamedTuple):
    """An entry for each unit in each experiment, in the order in which they first appear."""

    rows: Ints
    """Its first row."""
    periods: Codes
    """Its first period."""
    sizes: Ints
    """Its number of rows."""
    trials: Floats
    totals: Floats
    mixed: Bools
    """Whether it is in more than one arm."""
    varied: Bools
    """Whether its rows' rewards differ."""

    def keep(self, mask: Bools) -> "Units":
        columns: list[Any] = [column[mask] for column in self]
        return Units(*columns)


class UnitRewards(NamedTuple):
    """The units that saw only one arm, and the one reward of each."""

    units: Units
    rewards: Floats
    ratio_range: tuple[float, float] | None
    """Where the rewards stand for a ratio: its range, which they themselves do not keep to."""
    notes: list[str]


def take_unit(table: Table, unit: str | None, metric: str | None) -> UnitColumn | None:
    if metric is not None:
        checks.one_of("figure for each unit", metric, METRICS)
    find = table.optional if metric is None else table.column
    column = None if is_word(table, unit, NONE) else find("unit", unit)
    if column is not None and unit is None:
        _check_gaps(table, column)
    return None if column is None else UnitColumn(column, unit is None, metric)


def _check_gaps(table: Table, column: str) -> None:
    """Analytics tools give a user's id only after a login, beside a cookie's id in every row."""
    others = [name for name in table.candidates("unit") if column_names.key(name) != "sessionid"]
    if others and (sample := table.sample([column, others[0]])).height:
        gaps, other_gaps = (cells.fill_null("").is_in(NO_ID).mean() for cells in sample)
        if gaps > _MAX_GAPS > other_gaps:  # type: ignore[operator]
            raise InputError(
                f"{table.name}: many rows have no {column!r}; say {option('unit', others[0])}, or "
                f"{option('unit', column)} to take each of those rows as another user"
            )


def group_units(
    rows: Rows, stats: ArmStats, experiments: Codes, arms: Codes, periods: Codes
) -> Units:
    if rows.ids is None:
        firsts = codes = np.arange(len(rows))
    else:
        firsts, codes = group_ids(rows.ids, experiments)

    def differs(values: Any) -> Bools:
        found = np.zeros(firsts.size, bool)
        found[codes[values != values[firsts][codes]]] = True
        return found

    first_periods, sizes = periods[firsts], np.bincount(codes)
    if (periods[1:] < periods[:-1]).any():
        np.minimum.at(first_periods, codes, periods)
    trials = sizes.astype(float) if (stats.trials == 1).all() else sums(codes, stats.trials)
    totals = sums(codes, stats.totals)
    return Units(firsts, first_periods, sizes, trials, totals, differs(arms), differs(stats.totals))


def require_one_weight(rows: Rows, column: str, experiments: Codes) -> None:
    """A user is one trial, and so must have been sampled whole."""
    if rows.ids is not None:
        weights, (firsts, codes) = rows.values[column], group_ids(rows.ids, experiments)
        rows.require(
            weights == weights[firsts][codes], column, "must be that of the unit's first row"
        )


def unit_rewards(
    rows: Rows, column: UnitColumn, form: Format, units: Units, arms: Ints, binary: bool
) -> UnitRewards:
    """`arms` has each row's arm, numbered over all the experiments."""
    name = rows.source.name
    notes = _mixed_notes(name, column, units)
    units = units.keep(~units.mixed) if notes else units
    x, y, arms = units.trials, units.totals, arms[units.rows]
    if column.guessed and np.bincount(arms).max() == 1 < x.max():
        raise InputError(
            f"{name}: each arm has just one {column.name!r}; if that column names no users, say "
            f"{option('unit', NONE)}"
        )
    # Nearly every shop, or heavy user, converts at some time, which says nothing of the arms.
    by_ratio = form.trials or (binary and (y > 0).mean() > _MAX_CONVERTED)
    metric = column.metric or ("ratio" if by_ratio else "converted" if binary else "total")
    if metric == "ratio" and (x == 1).all():
        metric = "total"
    elif metric == "total" and column.metric is None:
        _check_copied_totals(name, form, units)
    if metric == "converted":
        rewards = (y > 0).astype(float)
    else:
        rewards = y / np.maximum(x, 1) if metric == "mean" else y
    ratio_range = None
    if metric == "ratio" or form.weight:
        sizes = x if metric == "ratio" else np.ones(x.size)
        highest = 1.0 if (rewards <= sizes).all() else np.inf
        ratio_range = (0.0, highest) if rewards.min() >= 0 else (-np.inf, np.inf)
        weights = rows.numbers(form.weight, 0)[units.rows] if form.weight else 1
        rewards = _linearized_ratio(name, weights * sizes, weights * rewards, arms)
    if (x != 1).any():
        notes.insert(
            0, f"Each {column.name!r} is one trial. The arms are compared by {METRICS[metric]}."
        )
    if column.metric is None and ratio_range is None and _leads_differ(form, x, y, rewards, arms):
        notes.append(f"Per row, another arm leads; {option('per_unit', 'ratio')} compares that.")
    return UnitRewards(units, rewards, ratio_range, notes)


def _mixed_notes(name: str, column: UnitColumn, units: Units) -> list[str]:
    count, rows, size = int(units.mixed.sum()), int(units.sizes[units.mixed].sum()), units.rows.size
    many = count > max(_FEW, _MAX_MIXED_SHARE * size) or rows > units.sizes.sum() / 2
    if count == size or (many and column.guessed):
        keep = "" if count == size else f", or {option('unit', column.name)} to leave those out"
        raise InputError(
            f"{name}: {count:,} of the {size:,} values of {column.name!r} are in more than one "
            f"arm; say {option('unit', NONE)} if each row was given its arm afresh{keep}"
        )
    left_out = f"{count:,} of {column.name!r}, with {rows:,} rows"
    return [f"Left out for being in more than one arm: {left_out}."] if count else []


def _check_copied_totals(name: str, form: Format, units: Units) -> None:
    """A join copies a user's total to each of their rows, and a sum would multiply it."""
    paying = units.keep((units.sizes > 1) & (units.totals != 0))
    if paying.rows.size >= _FEW and not paying.varied.any():
        means = paying.totals / paying.sizes
        if not np.allclose(means, means[0], atol=0):
            raise InputError(
                f"{name}: each unit has the same {form.reward!r} in all its rows; say "
                f"{option('per_unit', 'mean')} if that is already its total, or "
                f"{option('per_unit', 'total')} to add the rows up"
            )


def _linearized_ratio(name: str, x: Floats, y: Floats, arms: Ints) -> Floats:
    trials = sums(arms, x)[arms]
    if not trials.all():
        raise InputError(f"{name}: an arm has no trials, and so no ratio")
    ratios = sums(arms, y)[arms] / trials
    return np.asarray(ratios + (y - ratios * x) * np.bincount(arms)[arms] / trials)


def _leads_differ(form: Format, x: Floats, y: Floats, rewards: Floats, arms: Ints) -> bool:
    """Whether the arm that is best for each user is not the best for each row."""
    users = np.bincount(arms)
    tried, sign = users > 0, -1 if form.minimize else 1
    per_user = sign * sums(arms, rewards)[tried] / users[tried]
    per_row = sign * sums(arms, y)[tried] / np.maximum(sums(arms, x)[tried], 1)
    return bool(per_row[per_user.argmax()] < per_row.max())
