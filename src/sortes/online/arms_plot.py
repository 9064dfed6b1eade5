"""The picture of an arms report."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sortes.core import figures, files, text
from sortes.posteriors.summaries import Posteriors


def plot_posteriors(
    arms: Sequence[tuple[str, float, float]],
    posteriors: Posteriors,
    title: str,
    path: files.PathLike | None,
    *,
    rates: bool,
) -> Figure:
    """As many of the likeliest arms as there are colours. Each is a name, a mean and a P(best)."""
    ranked = sorted(range(len(arms)), key=lambda i: -arms[i][2])
    shown = [i for i in sorted(ranked[: len(figures.COLOURS)]) if np.isfinite(arms[i][1])]
    with figures.drawing(path, (7.2, 4.0)) as figure:
        axes = figure.subplots()
        # One vague arm, or heavy tails, must not squeeze the others into spikes.
        reach = 3 * np.median(np.ptp(posteriors[shown].interval(0.95), axis=0)) if shown else 0
        for i in shown:
            (name, mean, p_best), posterior = arms[i], posteriors[[i]]
            (low,), (high,) = posterior.interval(0.999)
            points = np.linspace(max(low, mean - reach), min(high, mean + reach), 401)[1:-1]
            heights = posterior.density(points)[0]
            label = f"{figures.literal(text.cell(name)[:40])}: {p_best:.1%}"
            (line,) = axes.plot(points, heights, label=label)
            axes.fill_between(points, heights, color=line.get_color(), alpha=0.12, linewidth=0)
        axes.set(xlabel="rate" if rates else "mean reward", ylabel="posterior density")
        axes.set(yticks=[], ylim=(0, None))
        if rates:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title(figures.literal(textwrap.fill(title, 80, max_lines=3)), fontsize=10)
        if shown:
            part = f", top {len(shown)} of {len(ranked):,}" if len(shown) < len(ranked) else ""
            axes.legend(title=f"P(best){part}")
    return figure
