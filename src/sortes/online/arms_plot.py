"""The picture of an arms report."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from sortes.core import figures, files, text

if TYPE_CHECKING:
    from sortes.online.arms_report import ArmsReport


def plot_posteriors(report: "ArmsReport", path: files.PathLike | None) -> Figure:
    """The posteriors of as many of the likeliest arms as there are colours."""
    ranked = sorted(range(len(report.arms)), key=lambda i: -report.arms[i].p_best)
    shown = [i for i in sorted(ranked[: len(figures.COLOURS)]) if np.isfinite(report.arms[i].mean)]
    # One vague arm, or heavy tails, must not squeeze the others into spikes.
    reach = 3 * np.median([report.arms[i].high - report.arms[i].low for i in shown] or 0)
    with figures.drawing(path, (7.2, 4.0)) as figure:
        axes = figure.subplots()
        for i in shown:
            row, posterior = report.arms[i], report.posteriors[[i]]
            (low,), (high,) = posterior.interval(0.999)
            points = np.linspace(max(low, row.mean - reach), min(high, row.mean + reach), 401)[1:-1]
            heights = posterior.density(points)[0]
            name = figures.literal(text.cell(str(row.arm))[:40])
            (line,) = axes.plot(points, heights, label=f"{name}: {row.p_best:.1%}")
            axes.fill_between(points, heights, color=line.get_color(), alpha=0.12, linewidth=0)
        axes.set(xlabel="mean reward", ylabel="posterior density", yticks=[], ylim=(0, None))
        axes.set_title(figures.literal(textwrap.fill(report.verdict, 80, max_lines=3)), fontsize=10)
        if shown:
            part = f", top {len(shown)} of {len(ranked):,}" if len(shown) < len(ranked) else ""
            axes.legend(title=f"P(best){part}")
    return figure
