"""Signs, in the unused columns of a log of events, that its rows were not randomised one by one.

A quick sample points out the suspects. Its runs of rows mislead where the table is sorted, so a
large random sample then has to confirm them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, option
from sortes.logs.common.grouping import design_effect, group, sums
from sortes.logs.common.repeats import NONE
from sortes.tables import Table, spelled
from sortes.tables.ids import NO_ID
from sortes.tables.inference import column_names
from sortes.tables.inference.numbers import read_roughly

# The benchmark `logs_screening` shows what these numbers catch, and how often they ask in vain.
# The p-values that make a column a suspect, and that confirm its link to the arms and the rewards.
_SUSPECTED, _MOVES_SPLIT, _MOVES_REWARDS = 0.01, 1e-6, 0.05
# Groups are alike inside if their design effect is so large, and has this p-value.
_MIN_DESIGN_EFFECT, _ARE_ALIKE = 1.2, 0.001
# A few users see two arms, or the wrong arm's page. These are shares of what chance would give.
_MAX_MIXED, _MAX_STRAYS = 0.2, 0.06
_ROWS_TO_CONFIRM = 200_000
# Only so many of the commonest values and arms are compared, within so many spans of time.
_MAX_LEVELS, _SPANS = 50, 20
# What chance would have given this often is missing for a reason.
_MIN_EXPECTED = 10
# A column of numbers or flags may be a second outcome, which an arm moves by less than this.
_MIN_SHIFT, _MIN_ROWS = 0.25, 300
# An arm may have a few pages or pictures of its own. A user seldom has more rows than the second.
_MIN_CLUSTERS, _MAX_USER_ROWS = 4, 50
_FRACTION = r"^-?\d*[.,]\d{1,9}$|^-?0\.\d+$"
_VIEW = r"(?i)^((page|screen|ad|item)[ _]?)?(view|impression|exposure|visit)(ed)?$|^session.start$"


@dataclass(frozen=True)
class Assignment:
    """The checks, on a table whose arm, reward and any unit and period have been taken."""

    table: Table
    by: Sequence[str] = ()
    success_value: Any = None

    def check_units(self) -> None:
        """Ask if one visitor, or one randomised group, may have several rows."""
        kinds = [*self._unused, *([self.reward] if self.success_value is not None else [])]
        if self.unit is None and (name := self._first(kinds, _has_views)):
            raise InputError(
                f"{self.table.name}: to judge by {name!r}, a visitor has a row for a view and "
                f"another for what followed; name the visitors' ids with {option('unit')}, or "
                "make a table with the views as trials and the rest as successes; if each row is "
                f"another visitor, say {option('unit', NONE)}"
            )
        if "count" not in self.table.taken and (name := self._first(self._unused, _are_clusters)):
            raise InputError(
                f"{self.table.name}: the values of {name!r} repeat, and each keeps to one arm; if "
                f"they are users, or groups such as shops, say {option('unit', name)}; if the arms "
                f"were not given out by them, say {option('unit', self.unit or NONE)}"
            )

    def check_split(self) -> None:
        if name := self.confounder():
            period = self.table.taken.get("period")
            raise InputError(
                f"{self.table.name}: the split between the arms changes with {name!r}; if that was "
                f"known before the arm was chosen, say {option('by', name)} or "
                f"{option('period', name)}; if not, say "
                f"{option('period', period) if period else option('pool', True)}"
            )

    def confounder(self) -> str | None:
        """A column with which both the split and the rewards change, as in Simpson's paradox."""
        return self._first(self._unused, _are_strata)

    @property
    def reward(self) -> str:
        return self.table.taken.get("reward") or self.table.taken["cost"]

    @property
    def unit(self) -> str | None:
        return self.table.taken.get("unit")

    @cached_property
    def _unused(self) -> list[str]:
        known = [*self.table.candidates("experiment"), *self.table.candidates("event_id")[:1]]
        return [name for name in self.table.spare() if name not in known]

    @cached_property
    def _sample(self) -> "_Events":
        return _Events(self, self.table.sample([*self.table.taken.values(), *self._unused]), False)

    def _first(self, names: Sequence[str], test: Callable[["_Events", str], bool]) -> str | None:
        suspects = [
            name for name in names if self._sample.texts.height and test(self._sample, name)
        ]
        if not suspects:
            return None
        texts = self.table.random_rows([*self.table.taken.values(), *suspects], _ROWS_TO_CONFIRM)
        events = _Events(self, texts, True)
        return next((name for name in suspects if texts.height and test(events, name)), None)


@dataclass(frozen=True)
class _Events:
    """Rows as text. The arrays have an entry for each unit, which its first row stands for."""

    roles: Assignment
    texts: pl.DataFrame
    confirms: bool
    """Whether these are the rows that confirm a suspect."""
    _codes: dict[str, Ints] = field(default_factory=dict)

    def codes(self, name: str) -> Ints:
        if name not in self._codes:
            self._codes[name] = group(self.texts[name].hash().to_numpy()[self.units[0]])[1]
        return self._codes[name]

    @cached_property
    def arms(self) -> Ints:
        return self.codes(self.roles.table.taken["arm"])

    @cached_property
    def groups(self) -> Ints:
        """Each experiment in each span of time, between which the split is free to change."""
        groups = np.zeros(self.arms.size, np.int64)
        if period := self.roles.table.taken.get("period"):
            # However times are written, those of one day sort together.
            ranks = self.texts[period].fill_null("").gather(self.units[0]).rank("min").to_numpy()
            groups += ranks // max(ranks.size // _SPANS, _MIN_ROWS)
        for name in self.roles.by:
            groups = group(self.codes(name) * (groups.max() + 1) + groups)[1]
        return groups

    @cached_property
    def counts(self) -> Floats:
        """How many events each stands for."""
        column = self.roles.table.taken.get("count")
        counts = _numbers(self.texts[column]).clip(0) if column else np.ones(self.texts.height)
        return counts[self.units[0]]

    @cached_property
    def paid_rows(self) -> Bools:
        """Whether each row's reward is above the mean."""
        cells = self.texts[self.roles.reward].fill_null("")
        if (word := self.roles.success_value) is not None:
            return (cells.str.to_lowercase() == spelled(word).strip().lower()).to_numpy()
        rewards = _numbers(cells)
        return np.asarray(rewards > rewards.mean())

    @cached_property
    def paid(self) -> Ints:
        return (sums(self.units[1], self.paid_rows) > 0).astype(np.int64)

    @cached_property
    def units(self) -> tuple[Ints, Ints]:
        """Each unit's first row, and each row's unit."""
        rows = np.arange(self.texts.height)
        if self.roles.unit is None:
            return rows, rows
        ids = self.texts[self.roles.unit].fill_null("")
        hashes = self.texts[[self.roles.unit, *self.roles.by]].hash_rows().to_numpy()
        hashes = np.where(ids.is_in(NO_ID).to_numpy(), rows.astype(np.uint64), hashes)
        return np.unique(hashes, return_index=True, return_inverse=True)[1:]


def _numbers(cells: pl.Series) -> Floats:
    distinct = cells.fill_null("").unique()
    read = np.nan_to_num(read_roughly(distinct)).clip(-MAX_REWARD, MAX_REWARD)
    return cells.fill_null("").replace_strict(distinct, read).to_numpy()


def _has_views(events: _Events, name: str) -> bool:
    views = events.texts[name].str.contains(_VIEW)
    if not views.any() or events.paid_rows[views.fill_null(False).to_numpy()].any():
        return False
    return not events.confirms or bool(events.paid_rows.any())


def _are_clusters(events: _Events, name: str) -> bool:
    """Whether the values keep to one arm far more often than chance would have it."""
    values, arms = events.codes(name), events.arms
    # Each value is compared with the arm of its last unit.
    sizes, last = np.bincount(values), np.zeros(values.max() + 1, np.int64)
    last[values] = np.arange(values.size)
    mixed = sums(values, arms != arms[last[values]]) > 0
    least = _MIN_CLUSTERS * (arms.max() + 1) if events.confirms else _MIN_CLUSTERS
    if ((sizes > 1) & ~mixed).sum() < least:
        return False
    cells = group(events.groups * (arms.max() + 1) + arms)[1]
    shares = np.bincount(cells)[cells[last]] / np.bincount(events.groups)[events.groups[last]]
    if column := events.roles.table.taken.get("propensity"):
        shares = _numbers(events.texts[column])[events.units[0][last]].clip(0, 1)
    expected = (1 - shares ** np.maximum(sizes - 1, 0)).sum()
    if expected < least or mixed.sum() > _MAX_MIXED * expected:
        return False
    if not events.confirms:
        return not events.texts[name].str.contains(_FRACTION).any()
    count, unit = sizes.size, events.roles.unit
    has_users = unit is not None and column_names.is_usual("unit", unit)
    if not has_users and values.size <= _MAX_USER_ROWS * count and expected >= _MIN_EXPECTED:
        return True
    # Groups whose members are not alike, such as the buckets of a hash, do no harm.
    residuals = events.paid - (sums(cells, events.paid) / np.bincount(cells))[cells]
    effect = design_effect(residuals, values)
    return bool(effect > _MIN_DESIGN_EFFECT and chdtrc(count, count * effect) < _ARE_ALIKE)


def _are_strata(events: _Events, name: str) -> bool:
    """Whether the split between the arms depends on the value, and so do the rewards."""
    values, arms = _commonest(events.codes(name)), _commonest(events.arms)
    # A value that rules out an arm or a reward, as a page or a step of a funnel does, came later.
    seen, expected = _counts(values, arms, events.groups, events.counts)
    weights = events.counts * ~_rules_out(seen, expected, _MAX_STRAYS)[values]
    if _p_value(*_counts(values, arms, events.groups, weights)) > _SUSPECTED:
        return False
    weights *= ~_rules_out(*_counts(values, events.paid, arms, weights), 0.0)[values]
    seen, expected = _counts(values, arms, events.groups, weights)
    texts, sizes = events.texts[name].drop_nulls().head(100), seen.sum(axis=1)
    if not name.lower().endswith("id") and not np.isnan(read_roughly(texts)).any():
        shifts = (seen - expected)[sizes >= _MIN_ROWS] / sizes[sizes >= _MIN_ROWS, None]
        if not (shifts.size and np.ptp(shifts, axis=0).max() > _MIN_SHIFT):
            return False
    if not events.confirms:
        return _p_value(seen, expected) < _SUSPECTED
    moves_rewards = _p_value(*_counts(values, events.paid, arms, weights)) < _MOVES_REWARDS
    return moves_rewards and _p_value(seen, expected) < _MOVES_SPLIT


def _commonest(codes: Ints) -> Ints:
    """Numbered from the commonest down, with all the rare ones as one."""
    ranks = np.argsort(-np.bincount(codes), kind="stable").argsort()
    return np.minimum(ranks, _MAX_LEVELS)[codes]


def _counts(values: Ints, outcomes: Ints, groups: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """How often each value has each outcome, and would have if in a group they were unrelated."""

    def crossed(rows: Ints, columns: Ints) -> Floats:
        shape = rows.max() + 1, columns.max() + 1
        return sums(rows * shape[1] + columns, weights, int(shape[0] * shape[1])).reshape(shape)

    by_group = crossed(groups, outcomes)
    shares = by_group / np.maximum(by_group.sum(axis=1, keepdims=True), 1)
    return crossed(values, outcomes), crossed(values, groups) @ shares


def _rules_out(seen: Floats, expected: Floats, share: float) -> Bools:
    """The values that have at most this share of their due of some outcome."""
    return np.asarray(((seen <= share * expected) & (expected >= _MIN_EXPECTED)).any(axis=1))


def _p_value(seen: Floats, expected: Floats) -> float:
    """Pearson's test of independence, on the cells that are large enough for it."""
    large = expected >= _MIN_EXPECTED
    freedom = large.sum() - large.any(axis=0).sum() - large.any(axis=1).sum() + 1
    statistic = ((seen - expected)[large] ** 2 / expected[large]).sum()
    return float(chdtrc(freedom, statistic)) if large.any() and freedom > 0 else 1.0
