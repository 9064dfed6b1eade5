"""From a table of counts or of events to what each arm earned in each period."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.labels import Label
from sortes.logs.analyze import ambiguity, units, unused_columns
from sortes.logs.analyze.schema import Schema
from sortes.logs.analyze.table_format import (
    Format,
    format_notes,
    row_extremes,
    row_stats,
    take_format,
)
from sortes.logs.common.grouping import Codes, are_binary, group
from sortes.logs.common.reading import Log, read_log
from sortes.posteriors import arm_stats
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Categorical, Rows, Where, read_table


@dataclass(frozen=True)
class Cells:
    """The arms of all experiments, end to end. A cell is one arm in one period."""

    experiments: list[Label]
    starts: Ints
    """The index of each experiment's first arm."""
    arms: list[Label]
    cell_arms: Ints
    cell_periods: Ints
    stats: ArmStats
    binary: bool
    extremes: tuple[Floats, Floats] | None
    """For each arm, its experiment's lowest and highest reward, if the table shows single ones."""
    bounds: tuple[float, float]
    """What a mean cannot lie beyond, where the rewards' own extremes do not tell."""
    notes: list[str]
    doubtful_period: str | None
    """The column that was taken for the periods, if it may hold something else."""

    @property
    def by_arm(self) -> ArmStats:
        return arm_stats.pool(self.stats, self.cell_arms)


class _Trials(NamedTuple):
    """The table's rows, or its users. An entry is one arm of one experiment."""

    entries: Ints
    periods: Codes
    stats: ArmStats
    binary: bool
    extremes: tuple[Floats, Floats] | None
    bounds: tuple[float, float] = (-math.inf, math.inf)


class Counts(NamedTuple):
    arms: list[Label]
    trials: Floats
    successes: Floats


def read_counts(
    data: Any,
    *,
    where: Where = None,
    sheet: str | None = None,
    decimal: str | None = None,
    pool: bool = False,
    arm: str | None = None,
    **columns: str | None,
) -> Counts:
    """The arms of one experiment with binary rewards, from counts or from events."""
    pool = checks.flag("pool", pool)
    table = read_table(data, where=where, sheet=sheet, decimal=decimal)
    given, arm = table.by_role(columns), table.column("arm", arm)
    for role, column in given.items():
        table.column(role, column)
    form = take_format(table, given, minimize=False, events=False, by_unit=False)
    # The periods are added up, so any column of them will do to tell the rows apart.
    if periods := [] if pool else table.candidates("period"):
        given["period"] = table.column("period", periods[0])
    cells = aggregate(Schema(table, arm, form, given, given.get("period"), pool))
    if not cells.binary:
        raise InputError(f"{table.name} needs trials and successes, or rewards of 0 and 1")
    return Counts(cells.arms, cells.by_arm.trials, cells.by_arm.totals)


def aggregate(schema: Schema) -> Cells:
    log = _read(schema)
    arms, periods = schema.arms(log.rows), schema.periods(log.rows)
    trials, notes = _trials(schema, log, arms, periods)

    entries, arm_of = group(trials.entries)
    owners, names = np.divmod(entries, len(arms.names))
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    keys, cell_of = group(arm_of * len(periods.names) + trials.periods)
    cell_arms, cell_periods = np.divmod(keys, len(periods.names))
    stats, extremes, doubtful = arm_stats.pool(trials.stats, cell_of), None, None
    if trials.extremes is not None and not trials.binary:
        lowest, highest = _experiment_extremes(*trials.extremes, owners[arm_of], trials.stats)
        extremes = lowest[owners], highest[owners]
    if schema.period and schema.guessed_period:
        if schema.form.trials and trials.stats.trials.max() > 1:
            ambiguity.check_running_totals(schema.table, stats, cell_arms)
        if ambiguity.may_be_no_period(schema.period, log.rows.labels(schema.period)):
            doubtful = schema.period
    return Cells(
        [log.experiments.names[owner] for owner in owners[starts]], starts,
        [arms.names[name] for name in names], cell_arms, cell_periods, stats, trials.binary,
        extremes, trials.bounds, [*log.notes, *notes], doubtful,
    )  # fmt: skip


def _read(schema: Schema) -> Log:
    table, form, unit = schema.table, schema.form, schema.unit
    needs_rows = schema.spelling.sentinels() or (unit and unit.metric == "converted")
    may_merge = not (form.counts or form.weight or needs_rows)
    # Rows that are added up unseen may hold totals, in a column that is otherwise not read.
    others = unused_columns.with_totals(table) if schema.pool and form.counts else []
    return read_log(
        table, schema.spelling, schema.repeats, reward=form.reward, by=schema.by, pool=schema.pool,
        outcomes=[column for column in (*form.counts, *form.numbers) if column != form.reward],
        labels=[schema.arm, *others], counts=form.counts, numbers=form.numbers,
        times=[schema.period] if schema.period else [], ids=unit and unit.name,
        aggregate=form.reward if may_merge else None,
    )  # fmt: skip


def _trials(
    schema: Schema, log: Log, arms: Categorical, periods: Categorical
) -> tuple[_Trials, list[str]]:
    table, form, rows = schema.table, schema.form, log.rows
    # Totals show no spread but that between users, so they cannot do without them.
    unit = schema.unit if schema.unit and (form.total or schema.unit.tells_apart(rows)) else None
    if form.weight and not unit:
        unit, rows = units.UnitColumn("row", False, None), replace(rows, ids=None)
    schema.repeats.check_weights(table, rows, form.reward, can_weight=bool(form.reward))
    entries = log.experiments.codes.astype(np.int64) * len(arms.names) + arms.codes
    stats = row_stats(table, form, rows, by_unit=unit is not None)
    binary, notes = _are_binary(form, rows, stats), format_notes(form, rows)
    if form.reward and not binary and "reward" in table.guessed:
        unused_columns.check_measures(table, form.reward)
    by_row = _Trials(entries, periods.codes, stats, binary, row_extremes(form, rows))
    if not unit:
        return by_row, notes + ambiguity.check_rows(
            schema, rows, stats, binary, group(entries)[1], periods
        )
    ambiguity.check_unit_rows(schema, stats, binary)
    if rows.merged is not None:  # No id is repeated, so the rows are the users.
        return by_row, notes

    users = units.group_units(rows, stats, log.experiments.codes, arms.codes, periods.codes)
    if form.weight:
        units.require_one_weight(rows, form.weight, log.experiments.codes)
    found = units.unit_rewards(rows, unit, form, users, group(entries)[1], binary)
    rewards, is_ratio = found.rewards, found.ratio_range is not None
    by_user = _Trials(
        entries[found.units.rows],
        found.units.periods,
        ArmStats.from_sums(np.ones(rewards.size), rewards, np.zeros(rewards.size)),
        not is_ratio and are_binary(rewards),
        None if is_ratio else (rewards, rewards),
        found.ratio_range or (-math.inf, math.inf),
    )
    return by_user, notes + found.notes


def _are_binary(form: Format, rows: Rows, stats: ArmStats) -> bool:
    if form.reward:
        return are_binary(rows.values[form.reward]) and not stats.sum_sq_dev.any()
    return bool(form.successes or form.rate)


def _experiment_extremes(
    lows: Floats, highs: Floats, owners: Ints, stats: ArmStats
) -> tuple[Floats, Floats]:
    lowest, highest = np.full((2, owners.max() + 1), [[np.inf], [-np.inf]])
    seen = slice(None) if stats.trials.all() else stats.trials > 0
    np.minimum.at(lowest, owners[seen], lows[seen])
    np.maximum.at(highest, owners[seen], highs[seen])
    return lowest, highest
