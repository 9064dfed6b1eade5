"""Regret against time, and final regret against a setting."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sortes.core import checks, figures
from sortes.core.errors import InputError, option, short_repr
from sortes.core.files import PathLike
from sortes.core.settings import write_value
from sortes.interfaces.base import BANDIT
from sortes.study.results.measurements import Measurements
from sortes.study.results.scaling import Series, is_number, series_of
from sortes.study.results.summary import interval_of

Size = tuple[float, float]

_BANDS = {"mean": "95% interval of the mean", "runs": "middle 80% of runs"}
_DASHES = ("--", "-.", ":")
_MAX_BOUNDS, _MAX_PANELS, _MAX_TICKS = 100, 64, 8
# Curves that end further apart than this factor get a logarithmic axis.
_LOG_SPREAD = 30


def plot_regret(
    results: Sequence[Measurements],
    path: PathLike | None = None,
    *,
    bounds: Sequence[Callable[[Any], Any]] = (),
    band: Literal["mean", "runs"] = "mean",
    realized: bool = False,
    log_x: bool | None = None,
    log_y: bool | None = None,
    lai_robbins: bool = True,
    title: str | None = None,
    size: Size | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each agent's mean regret, in a band, with `bounds` from `sortes.bounds` laid over it.

    By default time is logarithmic for a bandit, where a sound agent's regret is then a straight
    line, and both axes are when the curves end more than 30 times apart.
    """
    checks.one_of("band", band, _BANDS)
    bounds = [bounds] if callable(bounds) else checks.listed("bounds", bounds, _MAX_BOUNDS)
    if not all(map(callable, bounds)):
        raise InputError(f"bounds must be curves from sortes.bounds, not {short_repr(bounds)}")
    flags = {"realized": realized, "log_x": log_x, "log_y": log_y, "lai_robbins": lai_robbins}
    for name, flag in flags.items():
        checks.flag(name, flag is not None and flag)
    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be Matplotlib axes, not {short_repr(ax)}")
    first = results[0]
    title = first.setup.title if title is None else checks.title(title)
    with figures.drawing(path, size, ax=ax) as figure:
        ax = ax or figure.add_subplot()
        ends = [_draw_agent(ax, results, i, band, realized) for i in range(len(results))]
        if lai_robbins and (constant := first.setup.lai_robbins):
            times, label = first.times[first.times > 1], f"Lai-Robbins rate: {constant:.4g} ln T"
            ax.plot(times, constant * np.log(times), "k--", linewidth=1, label=label)
        ends += [_draw_bound(ax, bound, first.times, ends, i) for i, bound in enumerate(bounds)]
        log_y = 0 < _LOG_SPREAD * min(ends) < max(ends) if log_y is None else log_y
        is_bandit = first.setup.kind == BANDIT and first.reward is None
        if (log_y or is_bandit) if log_x is None else log_x:
            ax.set_xscale("log")
        else:
            ax.locator_params(axis="x", nbins=5)
        if log_y:
            ax.set_yscale("log")
            ax.set_ylim(bottom=max(min(ends), 1e-300) / 100, top=2 * max(*ends, 1e-300))
        ax.margins(x=0)
        ax.set_title(figures.literal(title))
        ax.set(xlabel="steps", ylabel=first.measure(realized))
        ax.legend(title=_note(first, band), title_fontsize="small", alignment="left")
    return figure


def plot_panels(
    problems: Sequence[Sequence[Measurements]],
    path: PathLike | None = None,
    *,
    size: Size | None = None,
    title: str | None = None,
    **options: Any,
) -> Figure:
    """A panel for each problem, under one legend. The options are those of `plot_regret`."""
    first, band = problems[0][0], options.get("band", "mean")
    options.setdefault("lai_robbins", False)
    with figures.drawing(path, _size_for(len(problems), size)) as figure:
        panels = _panels(figure, len(problems))
        for ax, results in zip(panels, problems, strict=True):
            name = textwrap.fill(results[0].setup.title, 40, max_lines=2)
            plot_regret(results, ax=ax, title=name, **options)
        figures.share_legend(figure, _note(first, band))
        if title is not None:
            figure.suptitle(figures.literal(checks.title(title)))
    return figure


def plot_scaling(
    results: Sequence[Measurements],
    setting: str,
    path: PathLike | None = None,
    *,
    realized: bool = False,
    title: str | None = None,
    size: Size | None = None,
) -> Figure:
    """Final regret against a setting, with the fitted slope where both axes are logarithmic."""
    realized = checks.flag("realized", realized)
    by_problem: dict[str, list[Series]] = {}
    for series in series_of(results, setting):
        by_problem.setdefault(series.problem, []).append(series)
    with figures.drawing(path, _size_for(len(by_problem), size)) as figure:
        for ax, (problem, lines) in zip(
            _panels(figure, len(by_problem)), by_problem.items(), strict=True
        ):
            _draw_scaling(ax, lines, realized)
            ax.set(xlabel=figures.literal(setting), ylabel=_final(results[0], realized))
            ax.set_title(figures.literal(problem if title is None else checks.title(title)))
            ax.legend(title=_note(results[0], "mean"), title_fontsize="small", alignment="left")
    return figure


def _draw_agent(
    ax: Axes, results: Sequence[Measurements], i: int, band: str, realized: bool
) -> float:
    result = results[i]
    mean, low, high = interval_of(result, realized)
    if band == "runs":
        low, high = np.quantile(result.curves(realized), [0.1, 0.9], axis=0)
    style = figures.curve_style(i, len(results))
    ax.plot(result.times, mean, label=figures.literal(result.display_name), **style)
    ax.fill_between(result.times, low, high, color=style["color"], alpha=0.2, linewidth=0)
    return float(mean[-1])


def _draw_bound(ax: Axes, bound: Any, times: Any, ends: list[float], i: int) -> float:
    if hasattr(bound, "beside"):
        bound = bound.beside(times[-1], ends)
    values = checks.floats("a bound", bound(times))
    if values.shape != times.shape:
        raise InputError(f"the bound {short_repr(bound)} must give a value for each time")
    label = getattr(bound, "label", "bound")
    ax.plot(times, values, _DASHES[i % len(_DASHES)], color="0.4", linewidth=1, label=label)
    return float(values[-1])


def _draw_scaling(ax: Axes, lines: list[Series], realized: bool) -> None:
    varied = [series for series in lines if series.values != [None]]
    values = list(dict.fromkeys(value for series in varied for value in series.values))
    is_numeric = all(map(is_number, values))
    positions: dict[Any, Any] = {v: v if is_numeric else i for i, v in enumerate(values)}
    lowest = math.inf
    for i, series in enumerate(lines):
        style: Any = figures.curve_style(i, len(lines)) | {"markevery": None}
        mean, low, high = np.transpose([interval_of(r, realized, -1) for r in series.results])
        lowest, slope = min(lowest, mean.min()), series.slope(realized)
        label = figures.literal(series.agent) + (f": slope {slope.slope:.2f}" if slope else "")
        if slope and slope.high is not None:
            label += f" ± {slope.high - slope.slope:.2f}"
        if not any(series is other for other in varied):
            ax.axhline(mean[0], color=style["color"], linestyle="--", linewidth=1, label=label)
            continue
        x = np.array([positions[value] for value in series.values], np.float64)
        order = x.argsort()
        errors = np.nan_to_num([mean - low, high - mean])[:, order]
        ax.errorbar(x[order], mean[order], errors, label=label, elinewidth=1, **style)
    if is_numeric and min(positions) > 0:
        ax.set_xscale("log")
    if lowest > 0:
        ax.set_yscale("log")
    if not is_numeric or len(values) <= _MAX_TICKS:
        ax.set_xticks(list(positions.values()), [figures.literal(write_value(v)) for v in values])
        ax.set_xticks([], minor=True)


def _panels(figure: Figure, count: int) -> list[Axes]:
    if count > _MAX_PANELS:
        raise InputError(
            f"a figure holds at most {_MAX_PANELS} panels; plot {option('against')} a setting"
        )
    return [figure.add_subplot(*_grid(count), i + 1) for i in range(count)]


def _grid(count: int) -> tuple[int, int]:
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    return math.ceil(count / columns), columns


def _size_for(panels: int, given: Size | None) -> Size | None:
    rows, columns = _grid(min(panels, _MAX_PANELS))
    return given if panels == 1 or given is not None else (3.6 * columns + 0.4, 2.8 * rows + 0.8)


def _final(result: Measurements, realized: bool) -> str:
    return f"{result.measure(realized)} after {result.steps:,} steps"


def _note(result: Measurements, band: str) -> str:
    return f"{result.runs:,} runs, {_BANDS[band]}" if result.runs > 1 else "1 run"
