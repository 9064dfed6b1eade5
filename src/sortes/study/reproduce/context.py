"""What each figure is given to work with."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sortes.interfaces.base import Environment
from sortes.study.reproduce.findings import Estimate
from sortes.study.results.result import Comparison, Result
from sortes.study.simulation import compare

_QUICK_STEPS, _QUICK_RUNS = 2000, 4


@dataclass(frozen=True)
class FigureContext:
    figure: Figure
    seed: int
    quick: bool
    workers: int | None

    def panels(self, columns: int, rows: int = 1) -> list[Axes]:
        self.figure.set_size_inches(min(4.5 * columns + 2, 12), 3.4 * rows + 0.4)
        return list(self.figure.subplots(rows, columns, squeeze=False).flat)

    def steps(self, steps: float) -> int:
        return int(min(steps, _QUICK_STEPS) if self.quick else steps)

    def runs(self, runs: int) -> int:
        return min(runs, _QUICK_RUNS) if self.quick else runs

    def compare(
        self,
        env: Environment,
        agents: Iterable[str] | Mapping[str, str],
        steps: float,
        runs: int,
        **options: Any,
    ) -> Comparison:
        size = self.steps(steps), self.runs(runs)
        return compare(env, agents, *size, self.seed, workers=self.workers, **options)

    def simulate(
        self, env: Environment, agent: str, steps: float, runs: int, **options: Any
    ) -> Result:
        return self.compare(env, [agent], steps, runs, **options)[agent]


def final_regret(result: Result) -> Estimate:
    return Estimate.mean_of(result.regret[:, -1])


def late_column(result: Result, factor: float) -> int:
    """The checkpoint at which the run had `factor` times fewer steps behind it."""
    return int(result.times.searchsorted(result.steps / factor))


def late_exponent(result: Result) -> Estimate:
    """The power of T by which mean regret grows over the last factor of 10: 1 is linear."""
    column = late_column(result, 10)
    growth = Estimate.ratio_of(result.regret[:, -1], result.regret[:, column])
    span = math.log(result.steps / result.times[column])
    return Estimate(math.log(growth.value) / span, growth.error / growth.value / span)


def plot_estimates(axes: Axes, sizes: Iterable[float], found: list[Estimate], label: str) -> None:
    values, errors = np.transpose(found)
    axes.errorbar(list(sizes), values, 1.96 * errors, marker="o", markersize=4, label=label)


def mark_sizes(axes: Axes, name: str, sizes: Sequence[float]) -> None:
    """Label a logarithmic axis at the sizes that were tried, and nowhere else."""
    axes.set_xticks(sizes, [short(size) for size in sizes])
    axes.set_xticks([], minor=True)
    axes.set_xlabel(name)


def short(size: float) -> str:
    """80, or 1e6."""
    return f"{size:g}" if size < 1000 else f"{size:.0e}".replace("+0", "").replace("+", "")
