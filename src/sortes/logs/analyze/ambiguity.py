"""Questions about a table that could be read in two ways. Each says how to answer it."""

import re

import numpy as np

from sortes.core.arrays import Ints
from sortes.core.errors import InputError, option
from sortes.logs.analyze import unused_columns
from sortes.logs.analyze.schema import Schema
from sortes.logs.analyze.table_format import Format, totals_advice
from sortes.logs.common.grouping import group
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Categorical, Rows, Table
from sortes.tables.inference import column_names
from sortes.tables.inference.totals import COMPARISON

# Traffic that is ramped up on purpose seldom rises for this many periods in a row, or
# doubles steadily over the second number.
_MAX_RAMP, _MAX_STEEP_RAMP = 6, 3
_CUMULATIVE = r"(?i)cumul|kumul|(?<![a-z])(cum|running|ytd|to.date)(?![a-z])"


def check_rows(
    schema: Schema, rows: Rows, stats: ArmStats, binary: bool, arms: Ints, periods: Categorical
) -> list[str]:
    """Ask wherever rows that name no user may not be what they were taken for. Returns notes.

    `arms` has each row's arm, numbered over all the experiments.
    """
    table, form = schema.table, schema.form
    cells, cell_of_row = group(arms * len(periods.names) + periods.codes)
    if form.trials:
        repeated = len(cells) < len(rows) and not schema.pool
        _check_counts(schema, stats, repeated=repeated)
        if not form.lacks_successes:
            _check_percentages(table, stats)
        _check_comparisons(table, rows)
        if repeated and stats.trials.max() > 1:
            _check_repeats(schema, rows, cell_of_row)
            if schema.period:
                _check_copies(schema, rows, stats, cell_of_row)
            return ["Rows of the same arm were added up."]
    elif form.count:
        if not binary:
            _check_counted_means(table, form, one_per_cell=len(cells) == len(rows))
    elif not binary:
        events = int(stats.trials.sum())
        one_per_cell = events == len(cells)
        is_full = events == arms.max() + 1 or events >= 1.5 * len(periods.names)
        _check_totals(schema, one_per_cell, is_grid=one_per_cell and is_full)
    return []


def check_unit_rows(schema: Schema, stats: ArmStats, binary: bool) -> None:
    """The same for rows that name their users, and so are no totals over an arm."""
    _check_counts(schema, stats, repeated=False)
    table, reward = schema.table, schema.form.reward
    if reward and not binary and "reward" in table.guessed and column_names.is_flag(reward):
        raise InputError(
            f"{table.name}: {reward!r} holds more than 0 and 1; give the code for success with "
            f"{option('success_value')}, or say {option('reward', reward)} if it is an amount"
        )


def _check_counts(schema: Schema, stats: ArmStats, *, repeated: bool) -> None:
    """Beside "converted", a column such as "visits" may describe a person, and count no trials."""
    table, trials, successes = schema.table, schema.form.trials, schema.form.successes
    if (
        not successes
        or schema.form.lacks_successes
        or schema.given.keys() & {"trials", "successes"}
    ):
        return
    vague = repeated or not column_names.is_usual("successes", successes)
    is_flag = stats.trials.max() == 1 and stats.trials.min() == 0
    if is_flag or (stats.totals.max() == 1 < stats.trials.max() and vague):
        raise InputError(
            f"{table.name}: if each row is one event, say {option('reward', successes)}; "
            f"if {trials!r} counts its trials, say {option('trials', trials)}; "
            f"if it says how often the row happened, say {option('count', trials)}"
        )


def _check_percentages(table: Table, stats: ArmStats) -> None:
    """Beside "visitors", 5 under "conversion" may be 5%. Beside "impression", it is a count."""
    column = table.taken.get("successes", "")
    singular = column_names.key(table.taken["trials"]) == "impression"
    doubtful = "successes" in table.guessed and column_names.may_be_rate(column) and not singular
    if doubtful and stats.totals.max() <= 100:
        raise InputError(
            f"{table.name}: if {column!r} holds percentages, say {option('rate', column)}; "
            f"if it holds counts, say {option('successes', column)}"
        )


def _check_repeats(schema: Schema, rows: Rows, cell_of_row: Ints) -> None:
    """Repeated arms may belong to different experiments, if some other column tells them apart."""
    if others := [
        column for column in unused_columns.filled(schema.table) if not _is_measure(column)
    ]:
        first, second = np.flatnonzero(cell_of_row == (np.bincount(cell_of_row) > 1).argmax())[:2]
        arms, pool = rows.labels(schema.arm), option("pool", True)
        pool += f" and {option('period', schema.period)}" if schema.period else ""
        raise rows.error(
            second,
            f"the arm {arms.names[arms.codes[second]]!r} was already counted on "
            f"{rows.locate(first)}; say what sets such rows apart ({', '.join(others):.200}) with "
            f"{option('where')} or, to analyze, with {option('by')}, {option('period')} or "
            f"{option('unit')}, or add them up with {pool}",
        )


def _check_copies(schema: Schema, rows: Rows, stats: ArmStats, cell_of_row: Ints) -> None:
    """Exports that overlap in time list a period twice, and the later one may count more."""
    firsts = np.unique(cell_of_row, return_index=True)[1][cell_of_row]
    later = np.flatnonzero(firsts != np.arange(len(rows)))
    equal = all((column[later] == column[firsts[later]]).all() for column in stats[:2])
    if equal or schema.guessed_period:
        keep = option("pool", True) if equal else option("period", schema.period)
        raise rows.error(
            int(later[0]),
            f"this repeats {'' if equal else 'the arm and period of '}"
            f"{rows.locate(int(firsts[later[0]]))}; delete such copies, or add them up with {keep}",
        )


def _check_comparisons(table: Table, rows: Rows) -> None:
    """A row such as "Difference" would pass for one more arm."""
    column = table.taken["arm"]
    arms = rows.coded[column]
    for name in arms.names if "arm" in table.guessed else ():
        if re.match(COMPARISON, str(name)):
            raise rows.error(
                int(arms.equal_to(name).argmax()),
                f"{name!r} looks like no arm; delete its row, or say {option('arm', column)} if it "
                "is one",
            )


def _is_measure(column: str) -> bool:
    roles = "trials", "successes", "cost"
    return column_names.is_rate(column) or any(column_names.candidates(r, [column]) for r in roles)


def check_running_totals(table: Table, cells: ArmStats, cell_arms: Ints) -> None:
    """Adding up counts that are each a total so far would count most trials many times."""
    same_arm = np.diff(cell_arms) == 0
    steps, periods = np.diff(cells.trials)[same_arm], np.bincount(cell_arms)
    ends = periods.cumsum()
    doubled = (cells.trials[ends - 1] >= 2 * cells.trials[ends - periods]).all()
    rising = (steps >= 0).all() and (np.diff(cells.totals)[same_arm] >= 0).all()
    is_long = (steps > 0).all() and periods.min() >= _MAX_RAMP
    is_steep = doubled and periods.min() >= _MAX_STEEP_RAMP and (steps > 0).mean() > 0.75
    is_named = periods.max() > 1 and re.search(_CUMULATIVE, table.taken.get("trials", ""))
    if rising and (is_long or is_steep or is_named):
        raise InputError(
            f"{table.name}: every arm's counts keep rising; if they are running totals, "
            f"keep only the last with {option('where')}, and if not, say "
            f"{option('period', table.taken['period'])}"
        )


def _check_counted_means(table: Table, form: Format, *, one_per_cell: bool) -> None:
    """A mean, taken for a reward that happened so often, would seem to have no spread at all."""
    reward = str(form.reward)
    if one_per_cell or column_names.is_rate(reward) or column_names.mentions("mean", reward):
        raise InputError(
            f"{table.name}: {reward!r} holds rates, means or totals, and not single rewards; "
            f"if it is a rate, say {option('trials', form.count)} and {option('rate', reward)} "
            f"in place of {option('count')}; otherwise {totals_advice()}"
        )


def _check_totals(schema: Schema, one_per_cell: bool, *, is_grid: bool) -> None:
    """Totals would otherwise pass for a few large rewards.

    A table `is_grid` if it has one row for each arm, or for each arm in each period.
    """
    table, reward = schema.table, str(schema.form.reward)
    role = "cost" if "cost" in table.taken else "reward"
    if role in schema.given:
        if one_per_cell and table.candidates("trials"):
            raise InputError(
                f"{table.name}: {reward!r} holds totals, which do not show how much single rewards "
                f"vary; give one row for each event, or {totals_advice()}"
            )
        return
    counts = unused_columns.with_counts(table, any_name=not column_names.is_usual("reward", reward))
    if is_grid or counts or column_names.candidates("successes", [reward]):
        beside = f", beside the counts in {counts[0]!r}" if counts else ""
        raise InputError(
            f"{table.name}: {reward!r} looks like totals{beside}; {totals_advice()}; "
            f"or, if each row is one event, say {option(role, reward)}"
        )


def may_be_no_period(column: str, periods: Categorical) -> bool:
    """Dates under an unknown name may be birthdays, and small times in no order durations."""
    if not column_names.candidates("period", [column]):
        return True
    if column_names.key(column.partition("(")[0]) != "time":
        return False
    try:
        numbers = np.array(periods.names, float)
    except ValueError:
        return False
    return bool(numbers.min() < 1e4 and (np.diff(numbers) < 0).any())
