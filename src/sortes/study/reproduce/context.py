"""What each figure is given to work with."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from sortes.core import figures
from sortes.interfaces.base import Agent, Environment
from sortes.study.reproduce.findings import Estimate
from sortes.study.results.result import Comparison, Result
from sortes.study.simulation import compare

_QUICK_STEPS, _QUICK_RUNS = 2000, 4
_PANEL_ASPECT, _SMALLEST_TEXT = 1.3, 0.7
# A scaled bound stays this factor away from the curves, so that it hides none.
_CLEARANCE = 1.3


@dataclass(frozen=True)
class FigureContext:
    figure: Figure
    seed: int
    quick: bool
    workers: int | None
    size: tuple[float, float] | None = None
    share_of_runs: float = 1.0

    def panels(self, columns: int, rows: int = 1) -> list[Axes]:
        """A grid, or at a chosen size whichever arrangement of its panels fits best."""
        count = columns * rows
        self.set_usual_size(min(4.5 * columns + 2, 12), 3.4 * rows + 0.4)
        if self.size is not None:
            aspect = self.size[0] / self.size[1] / _PANEL_ASPECT
            divisors = (n for n in range(1, count + 1) if count % n == 0)
            rows = min(divisors, key=lambda n: abs(math.log(aspect * n * n / count)))
        return list(self.figure.subplots(rows, count // rows, squeeze=False).flat)

    def set_usual_size(self, width: float, height: float) -> None:
        """At a chosen size, the text and the lines grow with the figure, as a slide needs."""
        self.figure.set_size_inches(self.size or (width, height))
        area = math.prod(self.figure.get_size_inches()) / (width * height)
        figures.scale_style(max(math.sqrt(area), _SMALLEST_TEXT))

    def steps(self, steps: float) -> int:
        return int(min(steps, _QUICK_STEPS) if self.quick else steps)

    def runs(self, runs: int) -> int:
        wanted = _QUICK_RUNS if self.quick else max(round(runs * self.share_of_runs), _QUICK_RUNS)
        return min(runs, wanted)

    def compare(
        self,
        env: Environment,
        agents: Iterable[str] | Mapping[str, Agent | str],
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
    axes.errorbar(list(sizes), values, 1.96 * errors, marker="o", label=label)


def plot_shape(
    axes: Axes,
    sizes: ArrayLike,
    bound: ArrayLike,
    regrets: ArrayLike,
    name: str,
    lower: bool = False,
) -> None:
    """A bound whose constant is unknown, scaled to pass just above `regrets`, or just below."""
    ratios = np.divide(regrets, bound)
    factor = ratios.min() / _CLEARANCE if lower else ratios.max() * _CLEARANCE
    style, label = ":" if lower else "--", f"{name} (shape only)"
    axes.loglog(sizes, factor * np.asarray(bound), style, color="0.4", linewidth=1, label=label)


def mark_sizes(axes: Axes, name: str, sizes: Sequence[float]) -> None:
    """Label a logarithmic axis at the sizes that were tried, and nowhere else."""
    axes.set_xticks(sizes, [short(size) for size in sizes])
    axes.set_xticks([], minor=True)
    axes.set_xlabel(name)


def short(size: float) -> str:
    """80, or 1e6."""
    return f"{size:g}" if size < 1000 else f"{size:.0e}".replace("+0", "").replace("+", "")
