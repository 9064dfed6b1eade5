"""Telling a table of counts from one of events, and refusing what could be either."""

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Ints
from sortes.core.errors import InputError, short_repr
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Categorical, Rows, Table
from sortes.tables.inference import column_names
from sortes.tables.inference.dates import in_time_order

# Traffic that is ramped up on purpose seldom rises for this many periods in a row.
_LONGEST_RAMP = 6
_FEW_PERIODS = 50


def take_outcomes(table: Table, given: dict[str, str]) -> tuple[list[str], list[str]]:
    """Decide which form the table has, and return its columns of counts and of other numbers."""
    trials, successes, reward, count, mean, sd = map(
        given.get, ("trials", "successes", "reward", "count", "mean", "sd")
    )
    if (reward or count) and (trials or successes or mean or sd):
        raise InputError(
            f"--{'reward' if reward else 'count'} is for rows of events; for totals, give --trials "
            "with --successes, or with --mean and --sd"
        )
    if count:
        return [table.column("count", count)], [table.column("reward", reward)]
    if reward or not (trials or successes or mean or sd or table.candidates("trials")):
        return [], [table.column("reward", reward)]
    counts = [table.column("trials", trials)]
    binary = successes or table.candidates("successes")
    if mean or sd or (table.candidates("sd") and not binary):
        return counts, [table.column("mean", mean), table.column("sd", sd)]
    if not binary:
        raise InputError(
            f"{table.name} has trials, in {counts[0]!r}, but no column of successes; "
            "name one with --successes, or real rewards with --mean and --sd, "
            "or, if each row is one event, its --reward"
        )
    return [*counts, table.column("successes", successes)], []


def counted(table: Table, rows: Rows) -> ArmStats:
    taken = table.taken
    trials = rows.numbers(taken["trials"], 0, checks.MAX_COUNT, whole=True)
    if "successes" not in taken:
        spread = rows.numbers(taken["sd"], 0) ** 2 * np.maximum(trials - 1, 0)
        return ArmStats.from_sums(trials, trials * rows.numbers(taken["mean"]), spread)
    successes = rows.numbers(taken["successes"], 0)
    rows.require(successes <= trials, taken["successes"], f"must be at most {taken['trials']}")
    rows.numbers(taken["successes"], whole=True)
    return ArmStats.from_sums(
        trials, successes, successes * (trials - successes) / np.maximum(trials, 1)
    )


def events(table: Table, rows: Rows) -> ArmStats:
    """From rows that each stand for one event or for several, as merged or as counted."""
    rewards = rows.numbers(table.taken["reward"])
    if rows.repeats is None or rows.sum_sq_dev is None:
        repeats = rows.numbers(table.taken["count"], 0, checks.MAX_COUNT, whole=True)
        return ArmStats.from_sums(repeats, repeats * rewards, np.zeros(len(rows)))
    return ArmStats.from_sums(rows.repeats, rows.repeats * rewards, rows.sum_sq_dev)


def refuse_events(table: Table, counts: ArmStats, repeated: bool) -> None:
    """Beside "converted", a column such as "visits" may describe a person, and count no trials."""
    trials, successes = table.taken["trials"], table.taken["successes"]
    vague = repeated or not column_names.is_usual("successes", successes)
    if counts.totals.max() == 1 < counts.trials.max() and vague:
        raise InputError(
            f"{table.name}: if each row is one event, say --reward {successes}; "
            f"if {trials!r} counts its trials, say --trials {trials}; "
            f"if it says how often the row happened, say --count {trials}"
        )


def refuse_frequencies(table: Table, binary: bool, events: int, rows: int, cells: int) -> None:
    """Each reward listed once for each arm, beside a count, is no log of single events."""
    counts = table.candidates("count") or (table.candidates("trials") if binary else [])
    if counts and events == rows >= 1.5 * cells:
        raise InputError(
            f"{table.name} lists each reward of an arm once; if {counts[0]!r} says how often it "
            f"happened, say --count {counts[0]}"
        )


def ordered_periods(table: Table, periods: Categorical, guessed: bool) -> Categorical:
    """Neighbouring periods may be merged, which does no good if they are in no order."""
    ordered, column = in_time_order(periods), table.taken["period"]
    if ordered is None and guessed and len(periods.names) > _FEW_PERIODS:
        raise InputError(
            f"{table.name}: periods such as {short_repr(periods.names[0])} cannot be sorted; "
            f"write them as 2026-03-31 14:05, or say --period {column} if the rows are in order "
            "of time, or --pool to ignore them"
        )
    return ordered or periods


def doubtful_period(table: Table, periods: Categorical) -> bool:
    """Whether a column called time may hold durations, which an arm can cause: small numbers
    that come in no order."""
    if column_names.key(table.taken["period"].partition("(")[0]) != "time":
        return False
    try:
        numbers = np.array(periods.names, float)
    except ValueError:
        return False
    return bool(numbers.min() < 1e4 and (np.diff(numbers) < 0).any())


def refuse_repeats(table: Table, rows: Rows, cell_of_row: Ints) -> None:
    """Repeated arms may belong to different experiments, if some other column tells them apart."""
    others = [c for c in table.columns if c not in (*table.taken.values(), *table.filters)]
    if others:
        first, second = np.flatnonzero(cell_of_row == (np.bincount(cell_of_row) > 1).argmax())[:2]
        arms = rows.labels(table.taken["arm"])
        raise rows.error(
            second,
            f"the arm {arms.names[arms.codes[second]]!r} was already counted on "
            f"{rows.locate(first)}; say what sets such rows apart "
            f"({', '.join(others):.200}) with --where or, to analyze, with --by or --period, "
            "or add them up with --pool",
        )


def refuse_running_totals(table: Table, cells: ArmStats, cell_arms: Ints) -> None:
    """Adding up counts that are each a total so far would count most trials many times."""
    same_arm = np.diff(cell_arms) == 0
    rising = (np.diff(cells.trials) > 0) & (np.diff(cells.totals) >= 0)
    if np.bincount(cell_arms).min() >= _LONGEST_RAMP and rising[same_arm].all():
        period = table.taken["period"]
        raise InputError(
            f"{table.name}: every arm's counts rise in every period; if they are running totals, "
            f"keep only the last with --where, and if not, say --period {period}"
        )


def refuse_totals(table: Table, named: bool, rows: int, arms: int, cells: int) -> None:
    """Totals would otherwise pass for a few large rewards."""
    reward = table.taken["reward"]
    if named and cells == rows and table.candidates("trials"):
        raise InputError(
            f"{table.name}: {reward!r} holds totals, which do not show how much single rewards "
            "vary; give one row an event, or --trials with --successes, or with --mean and --sd"
        )
    if not named and (arms == rows or column_names.is_usual("successes", reward)):
        raise InputError(
            f"{table.name}: {reward!r} looks like totals; name the column of trials with --trials "
            f"or, if each row is one event, say --reward {reward}"
        )
