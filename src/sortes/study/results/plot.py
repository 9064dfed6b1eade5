"""Regret against time."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sortes.core import checks, figures
from sortes.core.errors import InputError, short_repr
from sortes.core.files import PathLike
from sortes.interfaces.base import BANDIT
from sortes.study.results.result import Result
from sortes.study.results.summary import mean_interval

_BANDS = {"mean": "95% interval of the mean", "runs": "middle 80% of runs"}
_DASHES = ("--", "-.", ":")
_MOST_BOUNDS = 100


def plot_regret(
    results: Sequence[Result],
    path: PathLike | None = None,
    *,
    bounds: Sequence[Callable[[Any], Any]] = (),
    band: Literal["mean", "runs"] = "mean",
    realized: bool = False,
    log_x: bool | None = None,
    log_y: bool | None = None,
    lai_robbins: bool = True,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each agent's mean regret, in a band, with `bounds` from `sortes.bounds` laid over it.

    By default time is logarithmic for a bandit, where a sound agent's regret is then a straight
    line, and both axes are when the curves end more than 30 times apart.
    """
    checks.one_of("band", band, _BANDS)
    bounds = [bounds] if callable(bounds) else checks.listed("bounds", bounds, _MOST_BOUNDS)
    if not all(map(callable, bounds)):
        raise InputError(f"bounds must be curves from sortes.bounds, not {short_repr(bounds)}")
    flags = {"realized": realized, "log_x": log_x, "log_y": log_y, "lai_robbins": lai_robbins}
    for name, flag in flags.items():
        checks.flag(name, flag is not None and flag)
    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be Matplotlib axes, not {short_repr(ax)}")
    first = results[0]
    title = first.setup.title if title is None else checks.title(title)
    with figures.drawing(path, ax=ax) as figure:
        ax = ax or figure.add_subplot()
        ends = [_draw_agent(ax, result, band, realized, i) for i, result in enumerate(results)]
        if lai_robbins and (constant := first.setup.lai_robbins):
            times, label = first.times[first.times > 1], f"Lai-Robbins rate: {constant:.4g} ln T"
            ax.plot(times, constant * np.log(times), "k--", linewidth=1, label=label)
        for i, bound in enumerate(bounds):
            values = checks.floats("a bound", bound(first.times))
            if values.shape != first.times.shape:
                raise InputError(f"the bound {short_repr(bound)} must give a value for each time")
            label = getattr(bound, "label", "bound")
            ax.plot(first.times, values, _DASHES[i % 3], color="0.4", linewidth=1, label=label)
            ends.append(values[-1])
        log_y = 0 < 30 * min(ends) < max(ends) if log_y is None else log_y
        if (log_y or first.setup.kind == BANDIT) if log_x is None else log_x:
            ax.set_xscale("log")
        if log_y:
            ax.set_yscale("log")
            ax.set_ylim(bottom=max(min(ends), 1e-300) / 100, top=2 * max(ends))
        ax.margins(x=0)
        ax.set_title(figures.literal(title))
        ax.set(xlabel="steps", ylabel="realized regret" if realized else "regret")
        note = f"{first.runs:,} runs, {_BANDS[band]}" if first.runs > 1 else "1 run"
        ax.legend(title=note, title_fontsize=8, alignment="left")
    return figure


def _draw_agent(ax: Axes, result: Result, band: str, realized: bool, place: int) -> float:
    curves = result.curves(realized)
    mean, low, high = mean_interval(curves, realized)
    if band == "runs":
        low, high = np.quantile(curves, [0.1, 0.9], axis=0)
    lap, colour = divmod(place, len(figures.COLOURS))
    style: Any = {"color": figures.COLOURS[colour], "linestyle": ("-", *_DASHES)[lap % 4]}
    ax.plot(result.times, mean, label=figures.literal(result.display_name), **style)
    ax.fill_between(result.times, low, high, color=style["color"], alpha=0.2, linewidth=0)
    return float(mean[-1])
