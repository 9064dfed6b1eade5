"""How fast the regret of optimistic posterior sampling grows in an MDP."""

from collections.abc import Iterator

from sortes import bounds
from sortes.core import figures
from sortes.envs.mdp.lower_bound import LowerBound
from sortes.study.reproduce.context import (
    FigureContext,
    final_regret,
    mark_sizes,
    plot_estimates,
    plot_shape,
)
from sortes.study.reproduce.findings import Estimate, Finding, at_most, exponent
from sortes.study.results.result import Result

_AGENTS = {"opsrl (tuned)": "opsrl", "opsrl (lecture)": "opsrl:preset=lecture"}
_BASE = {"T": 10**6, "S": 6, "A": 3, "D": 20}
# The values of each size, and its power in DS√(AT).
_SWEEPS = {
    "T": ((10**4, 10**5, 10**6, 10**7), 0.5),
    "S": ((4, 6, 8, 12), 1),
    "A": ((3, 5, 7, 9), 0.5),
    "D": ((20, 40, 80, 160), 1),
}


def mdp_scaling(context: FigureContext) -> Iterator[Finding]:
    """On the MDPs of the lower bound, regret grows no faster than DS√(AT).

    A bound limits the height of a curve, not its slope. At sizes this small, and this far below
    the bound, regret can grow faster than the bound does.
    """
    panels, shares = context.panels(4), []
    for axes, (varied, (values, power)) in zip(panels, _SWEEPS.items(), strict=True):
        sizes = [_BASE | {varied: value} for value in values]
        regrets = []
        for label, agent in _AGENTS.items():
            found = [final_regret(_run(context, agent, size)) for size in sizes]
            plot_estimates(axes, values, found, label)
            regrets.append([regret.value for regret in found])
            shares += [
                regret.value / float(bounds.opsrl(size["D"], size["S"], size["A"])(size["T"]))
                for regret, size in zip(found, sizes, strict=True)
            ]
            yield at_most(f"{label}: power of {varied}", exponent(values, found), power, "slide")
        for lower, bound in ((False, bounds.opsrl), (True, bounds.mdp_lower)):
            curves = [bound(size["D"], size["S"], size["A"]) for size in sizes]
            heights = [curve(size["T"]) for curve, size in zip(curves, sizes, strict=True)]
            plot_shape(axes, values, heights, regrets, curves[0].name, lower)
        mark_sizes(axes, varied, values)
    yield at_most("regret / DS√(AT), largest", Estimate(max(shares)), 1, "slide")
    panels[0].set_ylabel("regret")
    figures.share_legend(context.figure)


def _run(context: FigureContext, agent: str, size: dict[str, int]) -> Result:
    env = LowerBound(size["S"], size["A"], size["D"], tuned_for=size["T"])
    return context.simulate(env, agent, size["T"], runs=16)
