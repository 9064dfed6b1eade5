"""The verdict on a table with no propensities, which holds for one look."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.errors import InputError, option
from sortes.core.labels import Label
from sortes.logs.analyze.aggregate import Cells, aggregate
from sortes.logs.analyze.control import choose_control
from sortes.logs.analyze.period_effects import overdispersion, period_grid, within_periods
from sortes.logs.analyze.schema import Schema
from sortes.logs.common.grouping import take
from sortes.online.arms_analysis import summary_reports
from sortes.online.arms_report import ArmsReport
from sortes.posteriors.arm_stats import ArmStats

_ADJUSTED = (
    "The split moved between periods, so the arms are compared within periods, and each mean is "
    "for the log's overall mix of periods."
)
_OVERDISPERSED = (
    "The gaps between the arms vary between periods more than chance allows, as when users come "
    "back or an effect wears off, so {:.3g} trials count as one."
)


class _Fits(NamedTuple):
    """What the periods show."""

    adjusted: ArmStats
    drifts: dict[int, bool]
    """For each experiment that was adjusted, whether it clearly drifted."""
    dispersions: Floats
    """For each experiment, how many trials say as much as one independent trial would."""


def plain_reports(schema: Schema, control: Any, **options: Any) -> dict[Label, ArmsReport]:
    """The report on each experiment. The `options` are those of `summary_reports`."""
    cells, minimize = aggregate(schema), schema.form.minimize
    plain, control = cells.by_arm, choose_control(cells.arms, control, schema.settings)
    fits = _fit_periods(cells, minimize)
    dispersions = fits.dispersions.repeat(np.diff(cells.starts, append=len(cells.arms)))

    def reports_from(stats: ArmStats, *notes: str) -> list[ArmsReport]:
        reports = summary_reports(
            cells.arms, stats.trials / dispersions, stats.means, stats.sum_sq_dev,
            rewards="binary" if cells.binary else "real", extremes=cells.extremes, control=control,
            counts=(plain.trials, plain.totals if cells.binary else None), minimize=minimize,
            starts=cells.starts, **options,
        )  # fmt: skip
        if np.isfinite(cells.bounds).any():
            reports = [_clipped(each, *cells.bounds) for each in reports]
        return [_noted(each, *cells.notes, *notes) for each in reports]

    reports = reports_from(plain)
    fair = reports_from(fits.adjusted, _ADJUSTED) if fits.drifts else []
    for index, drifted in fits.drifts.items():
        # Drift too faint to detect can still make a winner.
        if drifted or reports[index].winner not in (None, fair[index].winner):
            _require_periods(cells)
            reports[index] = fair[index]
    for index in np.flatnonzero(fits.dispersions > 1).tolist():
        _require_periods(cells)
        reports[index] = _noted(reports[index], _OVERDISPERSED.format(fits.dispersions[index]))
    return dict(zip(cells.experiments, reports, strict=True))


def _noted(report: ArmsReport, *notes: str) -> ArmsReport:
    return replace(report, notes=(*report.notes, *notes)) if notes else report


def _clipped(report: ArmsReport, low: float, high: float) -> ArmsReport:
    rows = (row._replace(low=max(row.low, low), high=min(row.high, high)) for row in report.arms)
    return replace(report, arms=tuple(rows))


def _require_periods(cells: Cells) -> None:
    if column := cells.doubtful_period:
        raise InputError(
            f"the answer depends on what {column!r} holds: if it is when each row happened, say "
            f"{option('period', column)}; if not, say {option('pool', True)}"
        )


def _fit_periods(cells: Cells, minimize: bool) -> _Fits:
    fits = _Fits(cells.by_arm, {}, np.ones(cells.starts.size))
    if not cells.cell_periods.any():
        return fits
    edges = np.append(cells.starts, len(cells.arms))
    for index, (first, end) in enumerate(pairwise(edges)):
        own = slice(*np.searchsorted(cells.cell_arms, [first, end]))
        arms, periods = cells.cell_arms[own] - first, cells.cell_periods[own]
        if (grid := period_grid(arms, periods, take(cells.stats, own))) is None:
            continue
        if cells.binary:
            fits.dispersions[index] = overdispersion(grid)
        if fair := within_periods(grid, cells.binary, minimize):
            for whole, part in zip(fits.adjusted[:3], fair.stats[:3], strict=True):
                whole[first:end] = part
            fits.drifts[index] = fair.drifted
    return fits
