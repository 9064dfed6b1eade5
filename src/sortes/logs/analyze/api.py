"""`analyze`: which arm is best, by how much, and how to split tomorrow's traffic."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

from sortes.core import checks
from sortes.core.errors import InputError, option
from sortes.core.labels import Label
from sortes.logs.analyze.analyses import Analyses
from sortes.logs.analyze.plain import plain_reports
from sortes.logs.analyze.propensities import propensity_reports, take_propensity
from sortes.logs.analyze.schema import Schema
from sortes.logs.analyze.shapes import open_arms
from sortes.logs.analyze.table_format import WIDE_ADVICE, take_format
from sortes.logs.analyze.units import take_unit
from sortes.logs.analyze.unused_columns import take_dates
from sortes.logs.common.assignment import Assignment
from sortes.logs.common.reading import Spelling
from sortes.logs.common.repeats import NONE, Repeats, is_word
from sortes.online.arms_report import ArmsReport
from sortes.tables import Table, Where, conditions, spelled
from sortes.tables.inference import column_names


@overload
def analyze(table: Any, *, by: None = None, **options: Any) -> ArmsReport: ...
@overload
def analyze(table: Any, *, by: str | Sequence[str], **options: Any) -> Analyses: ...
def analyze(  # type: ignore[misc]
    table: Any,
    *,
    by: str | Sequence[str] | None = None,
    control: Label | None = None,
    minimize: bool | None = None,
    floor: float = 0.0,
    level: float = 0.95,
    prior: Sequence[float] | None = None,
    pool: bool = False,
    where: Where = None,
    per_unit: str | None = None,
    wide: bool = False,
    blank: str | None = None,
    missing: Any = None,
    success_value: Any = None,
    arm: str | None = None,
    unit: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    failures: str | None = None,
    rate: str | None = None,
    reward: str | None = None,
    cost: str | None = None,
    count: str | None = None,
    weight: str | None = None,
    mean: str | None = None,
    sd: str | None = None,
    period: str | None = None,
    propensity: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> ArmsReport | Analyses:
    """Report on the arms in a path, a list of paths or a data frame, of counts or of events.

    `by` names the columns that tell experiments apart. Lifts are over `control`. No arm's split is
    below `floor`. `prior` is a Beta's two shapes, or for real rewards a mean and sd. `pool` adds up
    all the rows of an arm, or with `period`, all its rows in each period.

    Each `unit`, such as a user, is one trial, and `per_unit` is "converted", "total", "mean" or
    "ratio". A `wide` table has a column for each arm. A `blank` outcome is "zero", or its row is to
    "skip". `missing` lists numbers, such as -999, that stand for a blank. `success_value` is the
    word for a reward of 1. `arm` to `propensity` name columns; a `cost` is a reward of which less
    is better, a `count` says how often a row happened, and a `weight` how many rows it was sampled
    from.
    """
    pool, wide = checks.flag("pool", pool), checks.flag("wide", wide)
    if pool and propensity is not None:
        raise InputError(f"{option('pool', True)} cannot go with {option('propensity')}")
    pair = None if prior is None else checks.numbers("prior", prior)
    if pair is not None and pair.size != 2:
        raise InputError(f"a prior is two numbers, not {pair.size}")
    spelling = Spelling(blank, success_value, missing)
    outcomes = {"trials": trials, "successes": successes, "failures": failures, "rate": rate}
    outcomes |= {"mean": mean, "sd": sd}
    outcomes |= {"reward": reward, "cost": cost, "count": count, "weight": weight}

    filters = list(conditions(where))
    by = [] if by is None else checks.one_or_several("columns", by)
    named = [*outcomes.values(), arm, unit, period, *by, *(column for column, _ in filters)]
    source, made_arm = open_arms(table, sheet, _keys(named), wide=wide, blank=blank)
    opened = Table(source, filters, decimal)

    weights_given = count is not None or weight is not None
    for role in ("count", "weight"):
        outcomes[role] = None if is_word(opened, outcomes[role], NONE) else outcomes[role]
    given, columns = opened.by_role(outcomes | {"period": period}), opened.all_named(by)
    for index, column in enumerate(columns):
        opened.column(f"by {index}" if index else "by", column)
    advice = f", or say {option('wide', True)} if {WIDE_ADVICE}, or give a file for each arm"
    arm = opened.column("arm", made_arm if arm is None else arm, advice=advice)
    for role, column in given.items():
        opened.column(role, column)
    units = take_unit(opened, unit, per_unit)
    events = success_value is not None or propensity is not None
    form = take_format(opened, given, minimize=minimize, events=events, by_unit=units is not None)
    logged = None if pool else take_propensity(opened, form, propensity)
    plain_events = not (logged or pool or form.trials)
    period = None if pool and period is None else opened.optional("period", period)
    if plain_events and period is None:
        period = take_dates(opened)
    assignment = Assignment(opened, columns, success_value)
    if form.reward and unit is None:
        assignment.check_units()
    if plain_events and propensity is None and "period" not in given:
        assignment.check_split()
    # A table of totals has no events to copy, and its weights are shares of the traffic.
    has_events = form.reward is not None or units is not None
    repeats = Repeats.create(opened, unit, weights_given=weights_given) if has_events else Repeats()
    schema = Schema(opened, arm, form, given, period, pool, columns, units, spelling, repeats)

    options: dict[str, Any] = {"floor": floor, "level": level}
    options["prior"] = None if pair is None else (pair[0], pair[1])
    if logged:
        reports = propensity_reports(schema, logged, control, **options)
    else:
        reports = plain_reports(schema, control, **options)
    return Analyses(reports) if columns else next(iter(reports.values()))


def _keys(names: Iterable[Any]) -> set[str]:
    return {column_names.key(spelled(name)) for name in names if name is not None}
