"""`analyze`: which arm is best, how sure that is, and how to split tomorrow's traffic."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, overload

import numpy as np

from sortes.core import checks, text
from sortes.core.errors import InputError
from sortes.core.labels import Label
from sortes.logs.analyze.aggregate import Tallies, tally
from sortes.logs.analyze.period_effects import within_periods
from sortes.logs.common.grouping import take
from sortes.online.arms_analysis import summary_reports
from sortes.online.arms_report import ArmsReport
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Where, read_table

_SHOWN_IN_FULL = 5
_ADJUSTED = (
    "The split moved between periods, so the arms are compared within periods, and each mean is "
    "for the log's overall mix of periods."
)


@dataclass(frozen=True, eq=False, repr=False)
class Analyses(Mapping[Label, ArmsReport]):
    """The report on each experiment, by name."""

    reports: Mapping[Label, ArmsReport]

    def __getitem__(self, experiment: Label) -> ArmsReport:
        return self.reports[experiment]

    def __iter__(self) -> Iterator[Label]:
        return iter(self.reports)

    def __len__(self) -> int:
        return len(self.reports)

    def to_dict(self) -> dict[str, Any]:
        return {"experiments": [{"experiment": k, **v.to_dict()} for k, v in self.items()]}

    def __str__(self) -> str:
        if len(self) <= _SHOWN_IN_FULL:
            return "\n\n".join(f"{text.cell(str(k))}\n\n{report}" for k, report in self.items())
        lines = []
        for name, report in self.items():
            leader = max(report.arms, key=lambda row: row.p_best)
            won = "no" if report.winner is None else "yes"
            figures = len(report.arms), leader.mean, leader.p_best, leader.expected_loss
            lines.append([str(name), str(leader.arm), won, *figures])
        header = ["experiment", "leader", "winner", "arms", "mean", "P(best)", "expected loss"]
        winners = sum(report.winner is not None for report in self.values())
        summary = f"{winners:,} of {len(self):,} experiments have a winner."
        return f"{text.table(header, lines, labels=3)}\n\n{summary}"

    __repr__ = __str__


@overload
def analyze(table: Any, *, by: None = None, **options: Any) -> ArmsReport: ...
@overload
def analyze(table: Any, *, by: str | Sequence[str], **options: Any) -> Analyses: ...
def analyze(  # type: ignore[misc]
    table: Any,
    *,
    by: str | Sequence[str] | None = None,
    floor: float = 0.0,
    level: float = 0.95,
    prior: Sequence[float] | None = None,
    pool: bool = False,
    where: Where = None,
    arm: str | None = None,
    trials: str | None = None,
    successes: str | None = None,
    reward: str | None = None,
    count: str | None = None,
    mean: str | None = None,
    sd: str | None = None,
    period: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> ArmsReport | Analyses:
    """Report on the arms in a path or a data frame, of counts or with one row an event.

    `by` names the columns that tell experiments apart. No arm's split is below `floor`. `prior` is
    a Beta's two shapes, (1, 1) by default, or for real rewards a mean and sd. `pool` adds up all
    the rows of an arm, whatever their period or experiment. `arm` to `period` name columns.
    """
    if checks.flag("pool", pool) and period is not None:
        raise InputError("--pool ignores periods, so it cannot go with --period")
    pair = None if prior is None else checks.numbers("prior", prior)
    if pair is not None and pair.size != 2:
        raise InputError(f"a prior is two numbers, not {pair.size}")
    source = read_table(table, where=where, sheet=sheet, decimal=decimal)
    columns = source.all_named(by)
    tallies = tally(
        source, by=columns, pool=pool, arm=arm, period=period,
        trials=trials, successes=successes, reward=reward, count=count, mean=mean, sd=sd,
    )  # fmt: skip
    reports = _reports(tallies, None if pair is None else (pair[0], pair[1]), floor, level)
    return Analyses(dict(zip(tallies.experiments, reports, strict=True))) if columns else reports[0]


def _reports(
    tallies: Tallies, prior: tuple[float, float] | None, floor: float, level: float
) -> list[ArmsReport]:
    plain = tallies.by_arm

    def reports_from(moments: ArmStats) -> list[ArmsReport]:
        reports = summary_reports(
            tallies.arms, moments.trials, moments.means, moments.sum_sq_dev,
            rewards="binary" if tallies.binary else "real", starts=tallies.starts, prior=prior,
            floor=floor, level=level,
            counts=(plain.trials, plain.totals if tallies.binary else None),
        )  # fmt: skip
        return [replace(report, notes=tuple(tallies.notes)) for report in reports]

    reports = reports_from(plain)
    adjusted, drifts = _within_periods(tallies)
    if drifts:
        fair = reports_from(adjusted)
        for place, drifted in drifts.items():
            # Drift too faint to detect can still make a winner.
            if drifted or reports[place].winner not in (None, fair[place].winner):
                if column := tallies.doubtful_period:
                    raise InputError(
                        f"the answer depends on what {column!r} holds: if it is when each row "
                        f"happened, say --period {column}; if it is how long it took, say --pool"
                    )
                reports[place] = replace(fair[place], notes=(*tallies.notes, _ADJUSTED))
    return reports


def _within_periods(tallies: Tallies) -> tuple[ArmStats, dict[int, bool]]:
    """The moments of all arms, and for each adjusted experiment whether it clearly drifted."""
    moments, drifts = tallies.by_arm, {}
    if tallies.cell_periods.any():
        edges = np.append(tallies.starts, len(tallies.arms))
        for place, (first, end) in enumerate(pairwise(edges)):
            cells = slice(*np.searchsorted(tallies.cell_arms, [first, end]))
            arms, periods = tallies.cell_arms[cells] - first, tallies.cell_periods[cells]
            if fair := within_periods(arms, periods, take(tallies.cells, cells), tallies.binary):
                for whole, part in zip(moments[:3], fair.stats[:3], strict=True):
                    whole[first:end] = part
                drifts[place] = fair.drifted
    return moments, drifts
