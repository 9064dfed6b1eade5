"""A log with one row for each decision: its arm, reward, propensity and eligible arms."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option, short_repr
from sortes.logs.common import export_format
from sortes.logs.common.assignment import Assignment
from sortes.logs.common.features import require_memory
from sortes.logs.common.grouping import Codes, group_ids, sums
from sortes.logs.common.reading import Spelling, read_log, take_reward
from sortes.logs.common.repeats import NONE, Repeats, is_word
from sortes.tables import Categorical, Rows, Table
from sortes.tables.inference import column_names

UNIFORM = "uniform"
FOLDS = 5


@dataclass(frozen=True)
class DecisionColumns:
    """The columns that the user named. A `propensity` of "uniform" says that there is none."""

    arm: str | None
    reward: str | None
    cost: str | None
    propensity: str | None
    unit: str | None
    count: str | None


@dataclass(frozen=True)
class Decisions:
    rows: Rows
    names: list[str]
    """Every arm that was chosen, and then any that was only eligible."""
    arms: Ints
    rewards: Floats
    minimize: bool
    propensities: Floats
    eligible_sets: Bools
    """Each distinct set of eligible arms, as a row."""
    set_of_row: Ints
    context_free: bool
    """Whether it is the export of a live experiment that saw no contexts."""
    to_come: float
    """The share of an export's rewards, other than zeros, that are only expected."""
    confounder: str | None
    """A column with which the split changes, in a log that was said to be uniform."""
    notes: list[str]

    @cached_property
    def units(self) -> Ints | None:
        """A number for each row's user, if some user has several rows."""
        return None if self.rows.ids is None else group_ids(self.rows.ids)[1]

    @cached_property
    def folds(self) -> NDArray[Any]:
        """Each row's fold, for cross-fitting. A user's rows stay together."""
        folds = np.random.default_rng(0).integers(FOLDS, size=self.arms.size, dtype=np.int8)
        return folds if self.units is None else folds[self.units]

    def maximized(self) -> Floats:
        """The rewards for an agent, which takes more as better. Those from 0 to 1 stay there."""
        if not self.minimize:
            return self.rewards
        return (1 if self.rewards.min() >= 0 and self.rewards.max() <= 1 else 0) - self.rewards


def read_decisions(
    table: Table,
    columns: DecisionColumns,
    spelling: Spelling,
    minimize: bool | None,
    *,
    features: Sequence[str] = (),
    labels: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> Decisions:
    arm = table.column("arm", columns.arm)
    reward, minimize = take_reward(table, columns.reward, columns.cost, minimize)
    if arm in features or reward in features:
        raise InputError("a feature must be known before the decision, unlike the arm or reward")
    even = is_word(table, columns.propensity, UNIFORM)
    if columns.propensity is None and not table.candidates("propensity"):
        raise InputError(
            f"{table.name} has no propensities, the probability with which each row's arm was "
            f"chosen; name their column with {option('propensity')}, or say "
            f"{option('propensity', UNIFORM)} if every arm was equally likely"
        )
    logged = [] if even else [table.column("propensity", columns.propensity)]
    eligible = table.candidates("eligible")[:1]
    unit = None if is_word(table, columns.unit, NONE) else table.optional("unit", columns.unit)
    pending = pending_columns(table)[:1]
    named = columns.count is not None and not is_word(table, columns.count, NONE)
    counts = [table.column("count", columns.count)] if named else []
    repeats = Repeats.create(
        table, columns.unit, weights_given=columns.count is not None,
        features={*features, *labels, *numbers},
    )  # fmt: skip
    assignment = Assignment(table, (), spelling.success_value)
    if columns.unit is None:
        assignment.check_units()
    rows, _, notes = read_log(
        table, spelling, repeats, reward=reward, labels=[arm, *eligible, *labels],
        numbers=[reward, *logged, *pending, *numbers], counts=counts, features=features, ids=unit,
        keep_waiting=bool(pending),
    )  # fmt: skip
    repeats.check_weights(table, rows, reward)
    if counts:
        rows = _repeated(rows, counts[0])
    chosen, to_come = rows.labels(arm).in_order(), 0.0
    if pending:
        to_come = _expect_pending(rows, reward, pending[0], chosen.codes)
    rewards = rows.numbers(reward)
    if to_come >= 0.001:
        notes.append(f"About {to_come:.1%} of the rewards are to come, and count as expected.")
    guessed = columns.reward is None and columns.cost is None
    if guessed and table.candidates("trials") and column_names.candidates("successes", [reward]):
        advice = option("reward", reward)
        rows.require(rewards <= 1, reward, f"must be one decision's (if it is, say {advice})")
    names, sets, set_of_row = read_eligible(rows, eligible, chosen)
    propensities = (
        (1 / sets.sum(axis=1))[set_of_row] if even else read_propensities(rows, logged[0])
    )
    prefix = column_names.key(export_format.CONTEXT_PREFIX)
    contexts = any(column_names.key(column).startswith(prefix) for column in table.columns)
    return Decisions(
        rows, names, chosen.codes.astype(np.int64), rewards, minimize, propensities, sets,
        set_of_row, bool(export_columns(table)) and not contexts, to_come,
        assignment.confounder() if even else None, notes,
    )  # fmt: skip


def _repeated(rows: Rows, column: str) -> Rows:
    """Each row as many times as `column` says."""
    counts = rows.numbers(column, 0, checks.MAX_COUNT, whole=True)
    if not counts.any():
        raise InputError(f"{rows.source.name}: every {column} is 0")
    require_memory(int(counts.sum()) * len(rows.values), "so many decisions")
    return rows.keep(np.arange(len(rows)).repeat(counts.astype(np.int64)))


def export_columns(table: Table) -> dict[str, str]:
    """If a live experiment wrote the table: its columns, however they have been respelled."""
    by_key = {column_names.key(column): column for column in table.columns}
    names = *export_format.COLUMNS, *export_format.PENDING, export_format.SETTINGS
    found = {name: by_key[key] for name in names if (key := column_names.key(name)) in by_key}
    return found if {"arm", "propensity", "status", "unit", "eligible"} <= set(found) else {}


def pending_columns(table: Table) -> list[str]:
    """An export's estimate, and its upper bound, of the probability that a reward is to come."""
    found, names = export_columns(table), export_format.PENDING
    return [found[name] for name in names] if set(names) <= set(found) else []


def _expect_pending(rows: Rows, reward: str, pending: str, arms: Codes) -> float:
    """Give each silent decision its expected reward, and return their share of those paid.

    To leave them out would keep the latest sales, and drop the latest visitors who did not buy.
    """
    seen, probabilities = rows.values[reward], np.nan_to_num(rows.values[pending]).clip(0, 1)
    rows.values[reward] = np.where(np.isnan(seen), 0, seen)
    seen = rows.numbers(reward)
    paid, totals = sums(arms, seen != 0), sums(arms, seen)
    payments = np.where(paid > 0, totals / np.maximum(paid, 1), totals.sum() / max(paid.sum(), 1))
    rows.values[reward] = seen + probabilities * payments[arms]
    return float(probabilities.sum() / ((probabilities.sum() + paid.sum()) or 1))


def read_propensities(rows: Rows, column: str) -> Floats:
    propensities = rows.numbers(column)
    valid = (propensities >= 1e-30) & (propensities <= 1)
    rows.require(valid, column, "must be above 0 and at most 1")
    return propensities


def read_eligible(
    rows: Rows, columns: Sequence[str], chosen: Categorical
) -> tuple[list[str], Bools, Ints]:
    """All the arms, each distinct set of eligible ones as a row, and each row's set."""
    lists, set_of_row = _eligible_lists(rows, columns)
    listed = (name for arms in lists for name in arms or ())
    indices = {name: i for i, name in enumerate(dict.fromkeys([*map(str, chosen.names), *listed]))}
    require_memory(len(lists) * len(indices), "the sets of eligible arms")
    sets = np.zeros((len(lists), len(indices)), bool)
    for eligible, arms in zip(sets, lists, strict=True):
        eligible[slice(None) if arms is None else [indices[name] for name in arms]] = True
    if not sets.all() and not (valid := sets[set_of_row, chosen.codes]).all():
        row = int(valid.argmin())
        arm = chosen.names[chosen.codes[row]]
        raise rows.error(row, f"the arm {arm!r} is not among those eligible")
    return list(indices), sets, set_of_row


def _eligible_lists(rows: Rows, columns: Sequence[str]) -> tuple[list[list[str] | None], Ints]:
    """The distinct JSON lists of arms, with None for all arms, and each row's index among them."""
    if not columns or not any(str(text).startswith("[") for text in rows.coded[columns[0]].names):
        return [None], np.zeros(len(rows), np.int64)
    coded, lists = rows.coded[columns[0]], []
    for text in map(str, coded.names):
        try:
            arms = json.loads(text or "[]")
            names = [str(_as_label(arm)) for arm in arms] if isinstance(arms, list) else None
        except (RecursionError, ValueError):
            names = None
        if names is None:
            row = int(coded.equal_to(text).argmax())
            cause = f"{columns[0]} must be a JSON list of arms, not {short_repr(text)}"
            raise rows.error(row, cause)
        lists.append(names if text else None)
    return lists, coded.codes.astype(np.int64)


def _as_label(arm: object) -> object:
    """JSON writes a tuple as a list."""
    if arm is None or isinstance(arm, dict):
        raise ValueError(arm)
    return tuple(map(_as_label, arm)) if isinstance(arm, list) else arm
