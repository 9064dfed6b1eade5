"""Regret in an MDP at the horizons for which the lecture's theorem is stated."""

import functools
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from sortes import bounds
from sortes.agents.mdp.posterior_sampling.opsrl import OPSRL
from sortes.core import figures
from sortes.envs.mdp.lower_bound import LowerBound
from sortes.envs.mdp.riverswim import RiverSwim
from sortes.planning.analysis.hitting_times import diameter
from sortes.study.reproduce.context import (
    FigureContext,
    final_regret,
    mark_sizes,
    plot_estimates,
    plot_shape,
)
from sortes.study.reproduce.findings import Estimate, Finding, at_most, exponent
from sortes.study.results.result import Comparison

# The theorem takes the rewards as known, so every agent is told them.
_AGENTS = {
    "opsrl (lecture)": "opsrl:preset=lecture:known_rewards=true",
    "opsrl (paper)": "opsrl:preset=paper:known_rewards=true",
    "ucrl2": "ucrl2:known_rewards=true",
    "psrl": "psrl:known_rewards=true",
}
_RUNS = 32
_BASE = {"T": 10**12, "S": 6, "D": 20}
_ACTIONS = 3
# The values of each size, and its power in DS√(AT).
_SWEEPS = {
    "T": ((10**6, 10**8, 10**10, 10**12), 0.5),
    "S": ((4, 6, 8, 12), 1),
    "D": ((20, 40, 80, 160), 1),
}
# The presets are nearly alike, so the first is drawn wide enough to show behind the second.
_WIDE_LINE = 4.5


def mdp_long_run(context: FigureContext) -> Iterator[Finding]:
    """Far past T = S⁴A³, and out to 10¹² steps, regret grows no faster than DS√(AT).

    The bound's constant is unknown, so each dashed line is a multiple of it that lies just
    above the curves. A bound limits their height, not their slope.
    """
    river, *panels = context.panels(2, 2)
    yield from _riverswim(context, river)

    @functools.cache
    def play(T: int, S: int, D: int) -> Comparison:  # noqa: N803
        env = LowerBound(S, _ACTIONS, D, tuned_for=T)
        return context.compare(env, _AGENTS, T, _RUNS, checkpoints=1)

    for axes, (varied, (values, power)) in zip(panels, _SWEEPS.items(), strict=True):
        studies = [play(*(_BASE | {varied: value}).values()) for value in values]
        for agent in _AGENTS:
            found = [final_regret(study[agent]) for study in studies]
            plot_estimates(axes, values, found, agent)
            yield at_most(f"{agent}: power of {varied}", exponent(values, found), power, "slide")
        highest = [max(final_regret(r).value for r in study.results()) for study in studies]
        _draw_slope(axes, values, highest, power)
        axes.set(title=f"Lower-bound MDPs, as {varied} grows", ylabel="final regret")
        mark_sizes(axes, varied, values)
    for axes in (river, *panels):
        axes.lines[0].set_linewidth(_WIDE_LINE)
    figures.share_legend(context.figure)


def _draw_slope(axes: Axes, sizes: ArrayLike, regrets: ArrayLike, power: float) -> None:
    """The bound, scaled to lie above `regrets`, as far as it stays near them."""
    plot_shape(axes, sizes, np.power(sizes, power, dtype=float), regrets, "DS√(AT)")
    axes.set_ylim(top=min(axes.get_ylim()[1], 10 * np.asarray(regrets).max()))


def _riverswim(context: FigureContext, axes: Axes) -> Iterator[Finding]:
    """One long run of each agent, with the theorem's horizon and each preset's threshold marked."""
    env = RiverSwim()
    study = context.compare(env, _AGENTS, _BASE["T"], _RUNS)
    times, problem = study["psrl"].times, env.problem(study["psrl"].steps)
    bound = bounds.opsrl(diameter(env.mdp), problem.states, problem.actions)
    for agent in _AGENTS:
        axes.loglog(times, study[agent].regret.mean(axis=0), label=agent)
    for agent in list(_AGENTS)[:2]:
        share = Estimate.mean_of(study[agent].regret[:, -1] / bound(times[-1]))
        yield at_most(f"{agent}: RiverSwim regret / DS√(AT)", share, 1, "slide")
    horizon = float(problem.states**4 * problem.actions**3)
    late = times >= min(horizon, times[-1])
    highest = np.max([result.regret.mean(axis=0) for result in study.results()], axis=0)
    _draw_slope(axes, times[late], highest[late], 0.5)

    marks = [("T = S⁴A³", horizon, "0.4", "right")]
    for preset, colour, side in ("lecture", "C0", "right"), ("paper", "C1", "left"):
        *_, eta = OPSRL(preset=preset).constants(problem)  # type: ignore[arg-type]
        marks.append((f"η ({preset})", eta, colour, side))
    for label, step, colour, side in marks:
        axes.axvline(step, color=colour, linestyle=":", linewidth=1)
        axes.annotate(
            label,
            (step, 0.02),
            (2 if side == "left" else -1, 0),
            xycoords=axes.get_xaxis_transform(),
            textcoords="offset points",
            color=colour,
            fontsize="small",
            rotation=90,
            ha=side,
        )
    axes.set(title="RiverSwim, in a run of 10¹² steps", xlabel="step", ylabel="regret")
