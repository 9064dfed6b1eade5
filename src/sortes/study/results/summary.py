"""The tables of a study's final regrets, and of the differences between agents."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np

from sortes.core import text
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.report import columns_of
from sortes.study.results.measurements import Measurements
from sortes.study.results.statistics import LEVEL, Interval, mean_interval, paired_differences
from sortes.study.results.tables import Bold, Layout, Table

BEST, WORSE, UNCLEAR = "best", "worse", "unclear"
_TEST = f"paired t-tests at {LEVEL:.0%}, corrected for all pairs of agents"
_MAX_PAIRED_AGENTS = 500


def interval_of(result: Measurements, realized: bool, columns: Any = slice(None)) -> Interval:
    """A sum of gaps is not negative, whatever the interval of a few runs suggests.

    A user's environment may measure against a benchmark that can be beaten, though.
    """
    curves = result.curves(realized)[:, columns]
    is_gaps = result.measure(realized) == "regret" and curves.min() >= 0
    return mean_interval(curves, 0.0 if is_gaps else -math.inf)


@dataclass(frozen=True)
class Row:
    agent: str
    mean: float
    low: float | None
    high: float | None
    median: float
    worst_tenth: float
    """The mean of the worst tenth of the runs."""
    worst: float
    verdict: str
    """Whether it has the "best" mean, is significantly "worse" than that, or that is "unclear"."""

    @classmethod
    def create(cls, result: Measurements, realized: bool, verdict: str) -> Self:
        mean, low, high = interval_of(result, realized, -1)
        finals = result.curves(realized)[:, -1]
        worst = np.sort(finals)[:: _sign(result)][-math.ceil(finals.size / 10) :]
        ends, middle = (_known(low), _known(high)), float(np.median(finals))
        tail = float(worst.mean()), float(worst[-1])
        return cls(result.label, float(mean), *ends, middle, *tail, verdict)


@dataclass(frozen=True, repr=False)
class Summary(Table):
    """Several agents on one problem."""

    rows: list[Row]
    results: Sequence[Measurements]
    realized: bool

    @classmethod
    def create(cls, results: Sequence[Measurements], realized: bool) -> Self:
        losses = _sign(results[0]) * _finals(results, realized)
        best = int(losses.mean(axis=0).argmin())
        _, p_values = paired_differences(losses - losses[:, [best]], len(results))
        verdicts = [WORSE if p_value < LEVEL else UNCLEAR for p_value in p_values]
        verdicts[best] = BEST
        rows = [Row.create(r, realized, v) for r, v in zip(results, verdicts, strict=True)]
        return cls(rows, results, realized)

    @property
    def measure(self) -> str:
        return self.results[0].measure(self.realized)

    def differences(self) -> "Differences":
        """Each pair of agents: the difference of their means, and whether it is significant."""
        return Differences.create([self])

    def to_dict(self) -> dict[str, Any]:
        first = self.results[0]
        setup = dataclasses.asdict(first.setup)
        del setup["agent"]
        agents = [
            dataclasses.asdict(row)
            | _extras(result)
            | {"spec": result.setup.agent}
            | {"curve": result.curves(self.realized).mean(axis=0).tolist()}
            for row, result in zip(self.rows, self.results, strict=True)
        ]
        sizes = {"steps": first.steps, "runs": first.runs, "times": first.times.tolist()}
        measure = {"realized": self.realized, "measure": self.measure}
        return setup | sizes | measure | {"agents": agents}

    def _records(self) -> list[dict[str, Any]]:
        pairs = zip(self.rows, self.results, strict=True)
        return [dataclasses.asdict(row) | _extras(result) for row, result in pairs]

    def _columns(self) -> dict[str, Any]:
        return _as_columns(self._records())

    def _heading(self) -> str:
        return f"{text.cell(self.results[0].setup.title)}: {_sizes(self.results[0])}"

    def _notes(self) -> list[str]:
        return [f"Worse means significantly worse than the best, by {_TEST}."] * self._is_tested()

    def _is_tested(self) -> bool:
        return len(self.rows) > 1 and self.results[0].runs > 1

    def _layout(self) -> Layout:
        columns: dict[str, list[Any]] = {
            "agent": [result.display_name for result in self.results],
            f"mean {self.measure}": [row.mean for row in self.rows],
            "95% interval": [span(row.low, row.high) for row in self.rows],
            "median": [row.median for row in self.rows],
            "worst 10%": [row.worst_tenth for row in self.rows],
            "worst run": [row.worst for row in self.rows],
        }
        if self._is_tested():
            columns["verdict"] = [row.verdict for row in self.rows]
        return Layout(list(columns), list(zip(*columns.values(), strict=True)))


@dataclass(frozen=True, repr=False)
class SweepSummary(Table):
    """Several agents on several problems. Markdown and LaTeX give each agent a column."""

    problems: Mapping[str, Summary]

    def differences(self) -> "Differences":
        """Each pair of agents on each problem, and whether their means differ significantly."""
        return Differences.create(list(self.problems.values()))

    def to_dict(self) -> dict[str, Any]:
        return {"problems": [summary.to_dict() for summary in self.problems.values()]}

    @property
    def _first(self) -> Summary:
        return next(iter(self.problems.values()))

    def _columns(self) -> dict[str, Any]:
        return _as_columns(
            [
                {"problem": problem} | record | result.problem_settings | result.agent_settings
                for problem, summary in self.problems.items()
                for record, result in zip(summary._records(), summary.results, strict=True)
            ]
        )

    def _heading(self) -> str:
        return f"Mean {' or '.join(self._measures())} after {_sizes(self._first.results[0])}"

    def _measures(self) -> list[str]:
        """A problem whose optimum is unknown has a reward, where the others have a regret."""
        return list(dict.fromkeys(summary.measure for summary in self.problems.values()))

    def _notes(self) -> list[str]:
        return self._first._notes()

    def _paper_notes(self) -> list[str]:
        note = (
            "Each ± is half of a 95% interval. Bold marks the best agent on a problem, and those "
            f"that are not significantly worse, by {_TEST}."
        )
        return [note] * (self._first.results[0].runs > 1)

    def _layout(self) -> Layout:
        layouts = {problem: summary._layout() for problem, summary in self.problems.items()}
        header = list(dict.fromkeys(name for layout in layouts.values() for name in layout.header))
        rows = [
            (problem, *map(dict(zip(layout.header, row, strict=True)).get, header))
            for problem, layout in layouts.items()
            for row in layout.rows
        ]
        return Layout(["problem", *header], rows, labels=2)

    def _paper_layout(self) -> Layout:
        agents = [result.display_name for result in self._first.results]
        is_mixed = len(self._measures()) > 1
        rows = [
            (
                f"{problem} ({summary.measure})" if is_mixed else problem,
                *(_mean_cell(row, summary._is_tested()) for row in summary.rows),
            )
            for problem, summary in self.problems.items()
        ]
        return Layout(["problem", *agents], rows)


@dataclass(frozen=True)
class Difference:
    problem: str
    agent: str
    other: str
    difference: float
    """The agent's mean less the other's."""
    low: float | None
    high: float | None
    p_value: float
    significant: bool


@dataclass(frozen=True, repr=False)
class Differences(Table):
    rows: list[Difference]
    measure: str

    @classmethod
    def create(cls, summaries: Sequence[Summary]) -> Self:
        rows, first = [], summaries[0]
        if len(first.results) > _MAX_PAIRED_AGENTS:
            raise InputError(f"differences are listed for at most {_MAX_PAIRED_AGENTS} agents")
        for summary in summaries:
            results, finals = summary.results, _finals(summary.results, summary.realized)
            for i, j in combinations(range(len(results)), 2):
                (mean, low, high), p = paired_differences(finals[:, i] - finals[:, j], len(results))
                names = results[i].setup.title, results[i].label, results[j].label
                estimate = float(mean), _known(low), _known(high)
                rows.append(Difference(*names, *estimate, float(p), bool(p < LEVEL)))
        return cls(rows, " or ".join(dict.fromkeys(summary.measure for summary in summaries)))

    def to_dict(self) -> dict[str, Any]:
        return {"differences": list(map(dataclasses.asdict, self.rows))}

    def _columns(self) -> dict[str, Any]:
        return columns_of(self.rows, Difference)

    def _heading(self) -> str:
        return f"Differences in mean {self.measure}, by {_TEST}"

    def _layout(self) -> Layout:
        header = "problem", "agent", "less", "difference", "95% interval", "p", "significant"
        rows = [
            (
                *(r.problem, r.agent, r.other, r.difference, span(r.low, r.high)),
                *(float(f"{r.p_value:.2g}"), "yes" if r.significant else "no"),
            )
            for r in self.rows
        ]
        return Layout(header, rows, labels=3)


def span(low: float | None, high: float | None) -> str | None:
    return None if low is None else f"{text.cell(low)} to {text.cell(high)}"


def _known(value: Any) -> float | None:
    return None if math.isnan(value) else float(value)


def _sign(result: Measurements) -> int:
    """What turns the result's measure into a loss."""
    return 1 if result.reward is None else -1


def _finals(results: Sequence[Measurements], realized: bool) -> Floats:
    return np.column_stack([result.curves(realized)[:, -1] for result in results])


def _extras(result: Measurements) -> dict[str, float]:
    return {} if result.means is None else {"wrong_arm_probability": result.wrong_arm_probability()}


def _sizes(result: Measurements) -> str:
    setup = result.setup
    batch = f", feedback every {setup.batch:,}" if setup.batch > 1 else ""
    delay = f", rewards {setup.delay:,} late" if setup.delay else ""
    runs = f"{result.runs:,} run{'s' * (result.runs > 1)}"
    return f"{result.steps:,} steps{batch}{delay}, {runs}, seed {setup.seed}"


def _mean_cell(row: Row, is_tested: bool) -> str:
    """The mean, rounded to the first two digits of its uncertainty."""
    radius = 0.0 if row.high is None else row.high - row.mean
    if radius > 0 and 1e-6 < abs(row.mean) < 1e15:
        decimals = min(1 - math.floor(math.log10(radius)), 9)
        both = (f"{round(x, decimals):,.{max(decimals, 0)}f}" for x in (row.mean, radius))
        cell = " ± ".join(both)
    else:
        cell = text.cell(row.mean)
    return Bold(cell) if is_tested and row.verdict != WORSE else cell


def _as_columns(records: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}
