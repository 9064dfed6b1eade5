"""The verdict on a log with propensities, which holds however often it is read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sortes.core.arrays import Floats, Ints
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, option
from sortes.core.labels import Label
from sortes.logs.analyze import units
from sortes.logs.analyze.control import choose_control
from sortes.logs.analyze.schema import Schema
from sortes.logs.analyze.table_format import Format
from sortes.logs.common.decisions import (
    export_columns,
    pending_columns,
    read_eligible,
    read_propensities,
)
from sortes.logs.common.export_format import COST
from sortes.logs.common.grouping import are_binary, group, sums
from sortes.logs.common.order import sorted_by
from sortes.logs.common.reading import Log, read_log
from sortes.logs.common.repeats import NONE, is_word
from sortes.online.arms_analysis import propensity_report
from sortes.online.arms_report import ArmsReport
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Categorical, Rows, Table
from sortes.tables.inference import column_names, numbers

# How far an arm's weights may miss their due, as a share and in standard errors.
_MAX_MISS, _MAX_ERRORS = 0.1, 5


class PropensityColumn(NamedTuple):
    name: str
    doubtful: bool
    """Whether it was taken for a vague name, such as p."""


def take_propensity(table: Table, form: Format, given: str | None) -> PropensityColumn | None:
    if is_word(table, given, NONE) or (given is None and (form.counts or form.weight)):
        return None
    if form.counts or form.weight:
        raise InputError(f"{option('propensity')} is for a log with one row for each decision")
    found = table.candidates("propensity")
    doubtful = given is None and not any(column_names.is_usual("propensity", c) for c in found)
    if doubtful and not (found and _may_be_probabilities(table.sample(found[:1])[:, 0])):
        return None
    return PropensityColumn(table.column("propensity", given), doubtful)


def _may_be_probabilities(cells: pl.Series) -> bool:
    values = numbers.read_roughly(cells.fill_null(""))
    return bool(((values > 0) & (values <= 1)).sum() > values.size / 2)


def propensity_reports(
    schema: Schema, column: PropensityColumn, control: Any, **options: Any
) -> dict[Label, ArmsReport]:
    """The report on each experiment. The `options` are those of `propensity_report`."""
    table, exported = schema.table, bool(export_columns(schema.table))
    reward, eligible = str(schema.form.reward), table.candidates("eligible")[:1]
    pending = pending_columns(table)
    # An experiment's own report counts decisions, so its export is read that way too.
    ids = schema.unit.name if schema.unit and not exported else None
    log = read_log(
        table, schema.spelling, schema.repeats, reward=reward, by=schema.by, keep_waiting=exported,
        labels=[schema.arm, *eligible], numbers=[reward, column.name, *pending],
        times=[schema.period] if schema.period else [], ids=ids,
    )  # fmt: skip
    rows, experiments = log.rows, log.experiments
    schema.repeats.check_weights(table, rows, reward)
    arms, propensities = schema.arms(rows), _read_propensities(rows, column)
    names, sets, set_of_row = read_eligible(rows, eligible, arms)
    order, rewards, notes = _decisions(schema, log, arms, propensities)

    seen = rewards[order]
    kind = "binary" if ((seen == 0) | (seen == 1) | np.isnan(seen)).all() else "real"
    labels = [*arms.names, *names[len(arms.names) :]]
    control = choose_control(labels, control, schema.settings)
    settings = schema.settings if column_names.key(reward) in ("reward", COST) else None
    reports = {}
    for own in _by_experiment(order, experiments):
        codes = arms.codes[own].astype(np.int64)
        present, chosen = group(codes) if schema.by else (np.arange(len(labels)), codes)
        own_labels, own_sets = [labels[arm] for arm in present], sets[:, present]
        if not exported and schema.arm not in table.filters:
            due = np.bincount(set_of_row[own], minlength=len(sets)) @ own_sets
            _check_weights(rows, column.name, own_labels, chosen, propensities[own], due)
        waits: Any = tuple(np.nan_to_num(rows.values[name][own]) for name in pending)
        report = propensity_report(
            own_labels, chosen, rewards[own], propensities[own], rewards=kind,
            eligible=None if sets.all() else (set_of_row[own], own_sets), pending=waits or None,
            control=control if control in own_labels else None, minimize=schema.form.minimize,
            settings=settings, **options,
        )  # fmt: skip
        name = experiments.names[experiments.codes[own][0]]
        reports[name] = replace(report, notes=(*report.notes, *log.notes, *notes))
    return reports


def _read_propensities(rows: Rows, column: PropensityColumn) -> Floats:
    if column.doubtful and np.ptp(rows.values[column.name]) != 0:
        raise InputError(
            f"{rows.source.name}: if {column.name!r} is the probability with which each row's arm "
            f"was chosen, say {option('propensity', column.name)}; if not, say "
            f"{option('propensity', NONE)}"
        )
    return read_propensities(rows, column.name)


def _decisions(
    schema: Schema, log: Log, arms: Categorical, propensities: Floats
) -> tuple[Ints | slice, Floats, list[str]]:
    """The rows that are decisions, by experiment and then by time; each row's reward; and notes.

    A user who keeps one arm was one decision, which the first of their rows stands for.
    """
    rows, experiments, column = log.rows, log.experiments.codes, str(schema.form.reward)
    rewards, periods = rows.values[column], schema.periods(rows).codes
    too_large = (rewards > MAX_REWARD) | (rewards < -MAX_REWARD)
    rows.require(~too_large, column, f"must be within ±{MAX_REWARD:g}")
    # A slice saves copying the columns of a log that is in order already.
    order: Ints | slice = slice(None)
    notes: list[str] = []
    if schema.unit and rows.ids is not None and schema.unit.tells_apart(rows):
        stats = ArmStats.from_sums(np.ones(len(rows)), rewards, np.zeros(len(rows)))
        users = units.group_units(rows, stats, experiments, arms.codes, periods)
        if not schema.unit.guessed or _keep_their_arms(users, propensities):
            entries = group(experiments.astype(np.int64) * len(arms.names) + arms.codes)[1]
            found = units.unit_rewards(
                rows, schema.unit, schema.form, users, entries, are_binary(rewards)
            )
            order, notes, periods = found.units.rows, found.notes, periods.copy()
            rewards = np.zeros(len(rows))
            rewards[order], periods[order] = found.rewards, found.units.periods
    if (periods[order][1:] < periods[order][:-1]).any() or experiments.any():
        order = np.arange(len(rows))[order][np.lexsort([periods[order], experiments[order]])]
    if runs_of := sorted_by(arms.codes[order], rewards[order], propensities[order]):
        order = np.arange(len(rows))[order]
        draws = np.random.default_rng(0).random(order.size)
        order = order[np.lexsort((draws, periods[order], experiments[order]))]
        notes = [*notes, f"The rows were sorted by {runs_of}, so they were taken in random order."]
    return order, rewards, notes


def _by_experiment(order: Ints | slice, experiments: Categorical) -> Sequence[Ints | slice]:
    if isinstance(order, slice):
        return [order]
    return np.split(order, np.flatnonzero(np.diff(experiments.codes[order])) + 1)


def _keep_their_arms(users: units.Units, propensities: Floats) -> bool:
    """Whether users change arms far less often than if each row had been drawn afresh."""
    expected = (1 - propensities[users.rows[users.sizes > 1]]).sum()
    return bool(users.mixed.sum() < expected / 2)


def _check_weights(
    rows: Rows, column: str, arms: list[Label], chosen: Ints, propensities: Floats, due: Any
) -> None:
    """Over an arm's rows, 1 / propensity adds up to about the rows in which it was eligible.

    A shortfall may be an arm that was dropped, unless one minus the column would make it good:
    the column is then the probability of the other arm, as a model of the treatment gives it.
    """

    def misses(probabilities: Floats) -> Floats:
        weights = 1 / probabilities
        gaps = sums(chosen, weights, len(arms)) - due
        if (np.abs(gaps) <= _MAX_MISS * due).all():
            return np.zeros(len(arms))
        errors = np.sqrt(sums(chosen, weights**2, len(arms)))
        return np.where(np.abs(gaps) > np.maximum(_MAX_MISS * due, _MAX_ERRORS * errors), gaps, 0)

    gaps = misses(propensities)
    wrong = gaps > 0
    if len(arms) == 2 and gaps.any():
        flipped = misses(np.maximum(1 - propensities, 1e-30))
        wrong |= (gaps < 0) & (flipped == 0) & (np.bincount(chosen, minlength=2) > _MAX_MISS * due)
    if wrong.any():
        raise InputError(
            f"{rows.source.name}: {column!r} cannot be the probability with which each row's own "
            f"arm was chosen, to judge by how often {arms[wrong.argmax()]!r} was; correct it, or "
            f"ignore it with {option('propensity', NONE)}"
        )
