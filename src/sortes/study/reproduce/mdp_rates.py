"""How fast the regret of optimistic posterior sampling grows in an MDP."""

from collections.abc import Iterator

from sortes import bounds
from sortes.envs.mdp.lower_bound import LowerBound
from sortes.study.reproduce.context import FigureContext, final_regret, mark_sizes, plot_estimates
from sortes.study.reproduce.findings import Estimate, Finding, at_most, exponent
from sortes.study.results.result import Result

_BASE = {"T": 10**6, "S": 6, "A": 3, "D": 20}
# The values of each size, and its power in DS√(AT).
_SWEEPS = {
    "T": ((10**4, 10**5, 10**6, 10**7), 0.5),
    "S": ((4, 6, 8, 12), 1),
    "A": ((3, 5, 7, 9), 0.5),
    "D": ((20, 40, 80, 160), 1),
}


def mdp_scaling(lab: FigureContext) -> Iterator[Finding]:
    """On the MDPs of the lower bound, regret grows no faster than DS√(AT).

    A bound limits the height of a curve, not its slope. At sizes this small, and this far below
    the bound, regret can grow faster than the bound does.
    """
    panels, shares = lab.panels(4), []
    for axes, (varied, (values, power)) in zip(panels, _SWEEPS.items(), strict=True):
        sizes = [_BASE | {varied: value} for value in values]
        for agent in ("opsrl", "opsrl:preset=lecture"):
            found = [final_regret(_play(lab, agent, size)) for size in sizes]
            plot_estimates(axes, values, found, agent)
            shares += [
                regret.value / float(bounds.opsrl(size["D"], size["S"], size["A"])(size["T"]))
                for regret, size in zip(found, sizes, strict=True)
            ]
            yield at_most(f"{agent}: power of {varied}", exponent(values, found), power, "slide")
        for style, bound in (("--", bounds.opsrl), (":", bounds.mdp_lower)):
            curves = [bound(size["D"], size["S"], size["A"]) for size in sizes]
            heights = [curve(size["T"]) for curve, size in zip(curves, sizes, strict=True)]
            axes.loglog(values, heights, style, color="0.4", linewidth=1, label=curves[0].label)
        mark_sizes(axes, varied, values)
    yield at_most("regret / DS√(AT), largest", Estimate(max(shares)), 1, "slide")
    panels[0].set_ylabel("regret")
    lab.figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def _play(lab: FigureContext, agent: str, size: dict[str, int]) -> Result:
    env = LowerBound(size["S"], size["A"], size["D"], tuned_for=size["T"])
    return lab.simulate(env, agent, size["T"], runs=16)
