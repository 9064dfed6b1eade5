"""The table of a study's final regrets."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import special

from sortes.core import text
from sortes.core.arrays import Floats

if TYPE_CHECKING:
    from sortes.study.results.result import Result


def mean_interval(runs: Floats, realized: bool) -> tuple[Floats, Floats, Floats]:
    """The mean over runs, and the ends of its 95% Student interval; NaN for a single run."""
    mean, count = runs.mean(axis=0), len(runs)
    if count == 1:
        return mean, mean * math.nan, mean * math.nan
    radius = special.stdtrit(count - 1, 0.975) * runs.std(axis=0, ddof=1) / math.sqrt(count)
    # A sum of gaps cannot be negative, whatever the interval of a few runs suggests.
    floor = -math.inf if realized else 0.0
    return mean, np.maximum(mean - radius, floor), mean + radius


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

    @classmethod
    def of(cls, agent: str, regrets: Floats, realized: bool) -> Self:
        mean, *ends = map(float, mean_interval(regrets, realized))
        low, high = (None if math.isnan(end) else end for end in ends)
        worst = np.sort(regrets)[-math.ceil(regrets.size / 10) :]
        median = float(np.median(regrets))
        return cls(agent, mean, low, high, median, float(worst.mean()), float(worst[-1]))


@dataclass(frozen=True, repr=False)
class Summary:
    rows: list[Row]
    results: Sequence[Result]
    realized: bool

    @classmethod
    def of(cls, results: Sequence[Result], realized: bool) -> Self:
        rows = [
            Row.of(result.label, result.curves(realized)[:, -1], realized) for result in results
        ]
        return cls(rows, results, realized)

    def to_dict(self) -> dict[str, Any]:
        first = self.results[0]
        setup = dataclasses.asdict(first.setup)
        del setup["agent"]
        agents = [
            dataclasses.asdict(row)
            | {"spec": result.setup.agent}
            | {"curve": result.curves(self.realized).mean(axis=0).tolist()}
            for row, result in zip(self.rows, self.results, strict=True)
        ]
        sizes = {"steps": first.steps, "runs": first.runs, "times": first.times.tolist()}
        return setup | sizes | {"realized": self.realized, "agents": agents}

    def __repr__(self) -> str:
        first = self.results[0]
        batch = f", feedback every {first.setup.batch:,}" if first.setup.batch > 1 else ""
        heading = (
            f"{text.cell(first.setup.title)}: {first.steps:,} steps{batch}, "
            f"{first.runs:,} run{'s' * (first.runs > 1)}, seed {first.setup.seed}"
        )
        measure = "mean realized regret" if self.realized else "mean regret"
        header = "agent", measure, "95% interval", "median", "worst 10%", "worst run"
        rows = (
            (result.display_name, row.mean, _interval(row), row.median, row.worst_tenth, row.worst)
            for row, result in zip(self.rows, self.results, strict=True)
        )
        return f"{heading}\n\n{text.table(header, rows)}"


def _interval(row: Row) -> str | None:
    return None if row.low is None else f"{text.cell(row.low)} to {text.cell(row.high)}"
