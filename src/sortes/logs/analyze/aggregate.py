"""From a table of counts or of events to what each arm earned in each period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.labels import Label
from sortes.logs.analyze import table_format
from sortes.logs.common.grouping import are_binary, group
from sortes.logs.common.reading import read_log
from sortes.posteriors import arm_stats
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Table, Where, read_table


@dataclass(frozen=True)
class Tallies:
    """The arms of all experiments, end to end. A cell is one arm in one period."""

    experiments: list[Label]
    starts: Ints
    """The place of each experiment's first arm."""
    arms: list[Label]
    cell_arms: Ints
    cell_periods: Ints
    cells: ArmStats
    binary: bool
    notes: list[str]
    doubtful_period: str | None
    """The column that was taken for the periods, if it may hold something else."""

    @property
    def by_arm(self) -> ArmStats:
        return arm_stats.pool(self.cells, self.cell_arms)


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
    **given: str | None,
) -> Counts:
    """The arms of one experiment with binary rewards, from counts or from events."""
    table = read_table(data, where=where, sheet=sheet, decimal=decimal)
    # The periods are added up, so any column of them will do to tell the rows apart.
    period = next(iter(table.candidates("period")), None)
    tallies = tally(table, by=(), pool=checks.flag("pool", pool), arm=arm, period=period, **given)
    if not tallies.binary:
        raise InputError(f"{table.name} needs trials and successes, or rewards of 0 and 1")
    return Counts(tallies.arms, tallies.by_arm.trials, tallies.by_arm.totals)


def tally(
    table: Table,
    *,
    by: Sequence[str] = (),
    pool: bool = False,
    arm: str | None = None,
    period: str | None = None,
    **columns: str | None,
) -> Tallies:
    """`columns` may name those of trials, successes, reward, count, mean and sd."""
    given = table.by_role(columns)
    by = [table.column(f"by {place}" if place else "by", name) for place, name in enumerate(by)]
    arm = table.column("arm", arm)
    counts, numbers = table_format.take_outcomes(table, given)
    guessed, period = period is None, None if pool else table.optional("period", period)
    rows, experiments, notes = read_log(
        table, by=by, pool=pool, labels=[arm], counts=counts, numbers=numbers,
        times=[period] if period else [], aggregate=None if counts else numbers[0],
    )  # fmt: skip
    arms = rows.labels(arm).in_order()
    if len(arms.names) > checks.MAX_ARMS:
        raise InputError(f"{table.name}: the column {arm!r} has over {checks.MAX_ARMS:,} arms")
    periods = table_format.ordered_periods(table, rows.labels(period), guessed) if period else None
    doubtful = period and guessed and table_format.doubtful_period(table, rows.labels(period))
    span = len(periods.names) if periods else 1

    keys = experiments.codes.astype(np.int64)
    keys *= len(arms.names)
    keys += arms.codes
    if periods:
        keys *= span
        keys += periods.codes
    keys, cell_of_row = group(keys)
    entries, cell_arms = group(keys // span)
    owners, names = np.divmod(entries, len(arms.names))

    if "reward" not in table.taken:
        outcomes, binary = table_format.counted(table, rows), "successes" in table.taken
        if binary and not (given.get("trials") or given.get("successes")):
            table_format.refuse_events(table, outcomes, repeated=not pool and len(keys) < len(rows))
        if len(keys) < len(rows) and not pool and outcomes.trials.max() > 1:
            table_format.refuse_repeats(table, rows, cell_of_row)
            notes.append("Rows of the same arm were added up.")
    else:
        outcomes = table_format.events(table, rows)
        binary = are_binary(rows.values[numbers[0]]) and not outcomes.sum_sq_dev.any()
        events = int(outcomes.trials.sum())
        if not counts:
            table_format.refuse_frequencies(table, binary, events, len(rows), len(keys))
        if not (counts or binary):
            table_format.refuse_totals(
                table, bool(given.get("reward")), events, len(entries), len(keys)
            )
    cells = arm_stats.pool(outcomes, cell_of_row)
    if period and guessed and "successes" in table.taken:
        table_format.refuse_running_totals(table, cells, cell_arms)
    return Tallies(
        experiments.names,
        np.flatnonzero(np.diff(owners, prepend=-1)),
        [arms.names[name] for name in names],
        cell_arms,
        keys % span,
        cells,
        binary,
        notes,
        period if doubtful else None,
    )
