"""The picture of a solution."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sortes.core import figures, files, text
from sortes.core.arrays import Floats
from sortes.planning.solution import Solution

_ARROWS = {"up": (0, 1), "right": (1, 0), "down": (0, -1), "left": (-1, 0)}
_MAX_NAMED, _MAX_ARROWS = 30, 2500


def draw(
    solution: Solution, distribution: Floats | None, floor: Any, path: files.PathLike | None
) -> Figure:
    name, values = list(solution.figures().items())[-1]
    count = 1 if distribution is None else 2
    size = (6.4, 2.4 + 1.4 * count) if floor is None else (4.8 * count, 4.2)
    with figures.drawing(path, size) as figure:
        figure.suptitle(solution.headline(), fontsize=11)
        if floor is None:
            grid = figure.subplots(count, sharex=True, squeeze=False, height_ratios=[2, 1][:count])
            _by_state(grid[:, 0], solution, name, values, distribution)
        else:
            panels = figure.subplots(1, count, squeeze=False)[0]
            _on_map(panels[0], floor, values, f"{name} and best action")
            _arrows(panels[0], floor, solution)
            if distribution is not None:
                _on_map(panels[1], floor, distribution, "long-run share of steps")
    return figure


def _by_state(
    panels: Any, solution: Solution, name: str, values: Floats, distribution: Any
) -> None:
    mdp, policy = solution.mdp, solution.first_actions
    uses = np.bincount(policy)
    # The commonest actions get a colour each; the last colour, grey, is for the rest.
    named = np.sort(np.argsort(-uses)[: min(np.count_nonzero(uses), len(figures.COLOURS) - 1)])
    groups = [(_label(mdp.action_names[action]), policy == action) for action in named]
    groups.append(("others", ~np.isin(policy, named)))
    style = {"s": np.clip(2000 / mdp.states, 2, 40), "rasterized": mdp.states > 5000}
    for (label, members), colour in zip(groups, figures.COLOURS, strict=False):
        if members.any():
            panels[0].scatter(
                np.flatnonzero(members), values[members], c=colour, label=label, **style
            )
    panels[0].legend(title="best action", loc="upper left", bbox_to_anchor=(1, 1))
    panels[0].set_ylabel(name)
    if distribution is not None:
        panels[1].fill_between(
            np.arange(mdp.states + 1) - 0.5,
            np.append(distribution, 0),
            step="post",
            color=figures.COLOURS[-1],
            rasterized=style["rasterized"],
        )
        panels[1].set(ylabel="long-run share", ylim=(0, None))
    panels[-1].set_xlabel("state")
    if mdp.states <= _MAX_NAMED:
        labels = list(map(_label, mdp.state_names))
        crowded = sum(map(len, labels)) > 50
        panels[-1].set_xticks(range(mdp.states), labels, rotation=90 * crowded)


def _on_map(axes: Axes, floor: Any, numbers: Floats, title: str) -> None:
    cells = np.full(floor.shape, np.nan)
    cells[floor] = numbers
    axes.figure.colorbar(axes.imshow(cells, cmap="YlGnBu"), shrink=0.8)
    axes.set(title=title, xticks=[], yticks=[], facecolor=figures.COLOURS[-1])
    axes.spines[:].set_visible(False)


def _arrows(axes: Axes, floor: Any, solution: Solution) -> None:
    if solution.mdp.states <= _MAX_ARROWS:
        row, column = np.nonzero(floor)
        steps = np.array([_ARROWS[str(name)] for name in solution.mdp.action_names])
        across, up = steps[solution.first_actions].T
        scale = 1.7 * len(floor)
        axes.quiver(column, row, across, up, pivot="mid", scale=scale, color=figures.COLOURS[1])


def _label(name: Any) -> str:
    return figures.literal(text.cell(str(name))[:24])
