"""The forms that a table's outcomes come in: events, or counts with successes, a rate or a mean."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, option
from sortes.logs.common.reading import take_reward
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Rows, Table
from sortes.tables.inference import column_names
from sortes.tables.inference.numbers import are_counts

WIDE_ADVICE = "each arm has a column of its own"
_SALES = ("revenue", "sales", "amount", "ordervalue")
_CONFLICTS = [
    *product(("successes", "failures"), ("rate", "mean", "sd")),
    *product(("rate",), ("mean", "sd")),
    ("trials", "failures"),
    ("count", "weight"),
]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Format:
    """The columns that hold the outcomes. There is either a `reward` or `trials`."""

    minimize: bool
    reward: str | None = None
    count: str | None = None
    """How often each row's reward happened."""
    weight: str | None = None
    """How many rows of the population each row was sampled from."""
    trials: str | None = None
    successes: str | None = None
    lacks_successes: bool = False
    """Whether `trials` counts only the failures."""
    total: str | None = None
    """The sum of the rewards of one user's trials."""
    rate: str | None = None
    mean: str | None = None
    sd: str | None = None

    @property
    def counts(self) -> list[str]:
        return [column for column in (self.count, self.trials, self.successes) if column]

    @property
    def numbers(self) -> list[str]:
        columns = self.reward, self.total, self.rate, self.mean, self.sd, self.weight
        return [column for column in columns if column]


def take_format(
    table: Table, given: Mapping[str, str], *, minimize: bool | None, events: bool, by_unit: bool
) -> Format:
    """Decide the table's form. `given` are the columns that the user named, by role."""
    earned = [role for role in ("reward", "cost") if role in given]
    measures = [role for role in ("successes", "failures", "rate", "mean", "sd") if role in given]
    for first, second in _CONFLICTS:
        if first in given and second in given:
            raise InputError(f"{option(first)} cannot go with {option(second)}")
    has_totals = bool(measures) or "trials" in given
    weights = [role for role in ("count", "weight") if role in given]
    if has_totals and (weights or (earned and (measures or not by_unit))):
        raise InputError(
            f"{option([*weights, *earned][0])} is for rows of events; "
            f"for totals, {totals_advice()}, and {option('minimize', True)} if less is better"
        )
    said_events = earned or events or weights
    if not earned and (
        has_totals or (not said_events and (table.candidates("trials") or _has_failures(table)))
    ):
        minimize = minimize is not None and checks.flag("minimize", minimize)
        return _take_counts(table, given, minimize)
    trials = table.column("trials", given["trials"]) if has_totals else None
    advice = f", or say {option('wide', True)} if {WIDE_ADVICE}"
    reward, minimize = take_reward(table, given.get("reward"), given.get("cost"), minimize, advice)
    if trials:
        return Format(minimize, trials=trials, total=reward)
    return Format(minimize, reward=reward, count=given.get("count"), weight=given.get("weight"))


def _has_failures(table: Table) -> bool:
    """Whether two columns count opposites. Beside clicks, "failures" may count something else."""
    successes = [table.taken["successes"]] if "successes" in table.taken else []
    pairs = product(successes or table.candidates("successes"), table.candidates("failures"))
    return any(
        column_names.are_opposites(*pair) and are_counts(table.sample([pair[1]])[:, 0])
        for pair in pairs
    )


def _take_counts(table: Table, given: Mapping[str, str], minimize: bool) -> Format:
    has_trials = "trials" in given or table.candidates("trials")
    if "failures" in given or (not has_trials and _has_failures(table)):
        failures, successes = (table.column(r, given.get(r)) for r in ("failures", "successes"))
        return Format(minimize, trials=failures, successes=successes, lacks_successes=True)
    trials = table.column("trials", given.get("trials"))
    if "rate" in given:
        return Format(minimize, trials=trials, rate=given["rate"])
    binary = "successes" in given or table.candidates("successes")
    if "mean" in given or "sd" in given or (table.candidates("sd") and not binary):
        advice = f", or say {option('rate')} in place of {option('mean')} if it is a success rate"
        mean = table.column("mean", given.get("mean"))
        sd = table.column("sd", given.get("sd"), advice=advice)
        return Format(minimize, trials=trials, mean=mean, sd=sd)
    if not binary:
        rate = next(filter(column_names.is_rate, table.unused()), None)
        raise InputError(
            f"{table.name} has trials, in {trials!r}, but no column of successes; name one with "
            f"{option('successes')}, or their rate with {option('rate', rate)}, or real rewards "
            f"with {option('mean')} and {option('sd')}, or, if each row is one event, its "
            f"{option('reward')}"
        )
    successes = table.column("successes", given.get("successes"))
    return Format(minimize, trials=trials, successes=successes)


def totals_advice() -> str:
    return (
        f"give {option('trials')} with {option('successes')}, with {option('rate')}, "
        f"or with {option('mean')} and {option('sd')}"
    )


def row_stats(table: Table, form: Format, rows: Rows, *, by_unit: bool) -> ArmStats:
    """What each row stands for. One user may have more successes than trials."""
    if form.reward:
        rewards = rows.numbers(form.reward)
        if rows.merged:
            repeats = rows.merged.repeats
            return ArmStats.from_sums(repeats, repeats * rewards, rows.merged.sum_sq_dev)
        repeats = _counts(rows, form.count) if form.count else np.ones(len(rows))
        return ArmStats.from_sums(repeats, repeats * rewards, np.zeros(len(rows)))
    trials = _counts(rows, str(form.trials))
    if form.total:
        return ArmStats.from_sums(trials, rows.numbers(form.total), np.zeros(len(rows)))
    if form.mean and form.sd:
        spread = rows.numbers(form.sd, 0) ** 2 * np.maximum(trials - 1, 0)
        return ArmStats.from_sums(trials, trials * rows.numbers(form.mean), spread)
    if form.successes:
        successes = rows.numbers(form.successes, 0)
        if form.lacks_successes:
            trials = trials + successes
        elif not by_unit:
            rows.require(successes <= trials, form.successes, f"must be at most {form.trials}")
        # Ad platforms share a conversion among several ads.
        shared = f"; for shared credit, say {option('successes', form.successes)}"
        if "successes" in table.guessed or successes.max() <= 1:
            advice = f"for a rate, say {option('rate', form.successes)}"
            rule = f"must be a whole number ({advice}{shared * bool(successes.max() > 1)})"
            rows.require(successes == np.trunc(successes), form.successes, rule)
    else:
        successes = np.rint(trials * _rates(table, rows, str(form.rate)))
    spread = successes * np.maximum(trials - successes, 0) / np.maximum(trials, 1)
    return ArmStats.from_sums(trials, successes, spread)


def row_extremes(form: Format, rows: Rows) -> tuple[Floats, Floats] | None:
    """The lowest and highest reward that each row stands for, if it shows single ones."""
    if not form.reward:
        return None
    rewards = rows.values[form.reward]
    if rows.merged is None:
        return rewards, rewards
    return np.fmin(rewards, rows.merged.lowest), np.fmax(rewards, rows.merged.highest)


def format_notes(form: Format, rows: Rows) -> list[str]:
    """What the table may have lost before it came, which no option can bring back."""
    name = form.reward or ""
    is_sales = column_names.key(name) in _SALES or column_names.is_flag(name)
    if is_sales and (extremes := row_extremes(form, rows)) and extremes[0].min() > 0:
        return [
            f"No {form.reward!r} is 0. If visitors who bought nothing have no rows, this compares "
            "only what buyers spend."
        ]
    if form.rate and form.trials:
        rates, trials = rows.values[form.rate], rows.values[form.trials]
        digits = next((d for d in range(9) if np.allclose(rates, rates.round(d), rtol=1e-12)), 9)
        whole = 100 if rates.max() > 1 else 1
        step, rates = 10.0**-digits / whole, rates / whole
        if (trials * step**2 / 12 > rates * (1 - rates) / 4).any(where=rates * (1 - rates) > 0):
            return [
                f"If {form.rate!r} was rounded, it has too few digits for so many trials, and the "
                "intervals are too narrow."
            ]
    return []


def _counts(rows: Rows, column: str) -> Floats:
    return rows.numbers(column, 0, checks.MAX_COUNT, whole=True)


def _rates(table: Table, rows: Rows, column: str) -> Floats:
    """From 0 to 1. Percentages are known by a sign, in the cells or the name, or by their size."""
    rates = rows.numbers(column, 0)
    in_name = "%" in column or "percent" in column.lower() or "pct" in column.lower()
    in_cells = table.sample([column])[column].str.contains("%").any()
    if (in_name or rates.max() > 1) and not in_cells:
        if 0 < rates.max() <= 1:
            raise rows.error(
                int(rates.argmax()),
                f"{column} has {rates.max():g}, which could mean {rates.max():g}% or "
                f"{100 * rates.max():g}%; write the per cent sign in the cells, or take it out of "
                "the column's name",
            )
        _log.info("%s: took %r for percentages", table.name, column)
        return rows.numbers(column, 0, 100) / 100
    rows.require(rates <= 1, column, "must be at most 1, or carry a % sign like the others")
    return rates
