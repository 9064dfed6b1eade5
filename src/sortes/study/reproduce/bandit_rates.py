"""How fast the regret of Thompson sampling grows in a bandit."""

import math
from collections.abc import Iterator

from sortes import bounds
from sortes.core import figures
from sortes.envs.bandit.bernoulli import Bernoulli
from sortes.envs.bandit.gaussian import Gaussian
from sortes.study.reproduce.context import (
    FigureContext,
    final_regret,
    late_column,
    late_exponent,
    mark_sizes,
    plot_estimates,
    plot_shape,
)
from sortes.study.reproduce.findings import Estimate, Finding, at_most, exponent, near


def lai_robbins(context: FigureContext) -> Iterator[Finding]:
    """Regret comes to grow at the Lai-Robbins rate; here it runs for 10¹² rounds.

    The bound is on the slope in the limit, not on the height. The slope approaches it from below,
    and is allowed to be 10% off.
    """
    cases: dict[str, Bernoulli | Gaussian] = {
        "beta-thompson": Bernoulli([0.1, *[0.05, 0.02, 0.01] * 3]),
        "gaussian-thompson": Gaussian([1.0, 0.75, 0.5, 0.25, 0.0]),
    }
    for axes, (agent, env) in zip(context.panels(2), cases.items(), strict=True):
        result = context.simulate(env, agent, steps=1e12, runs=500)
        result.plot(ax=axes, title=f"{len(env.means)} {type(env).__name__} arms")
        column = late_column(result, 1e4)
        span = math.log(result.steps / result.times[column])
        slope = Estimate.mean_of((result.regret[:, -1] - result.regret[:, column]) / span)
        what = f"{agent}: regret / ln T, from 1e8 on"
        yield near(what, slope, env.lai_robbins(), "Lai, Robbins", within=0.1)


def worst_case(context: FigureContext) -> Iterator[Finding]:
    """On the hardest problem of each size, regret grows as √(NT), give or take a logarithm.

    The logarithm shows in N: over these sizes, √((N − 1) ln N) has a power of 0.71.
    """
    sweeps = {
        "T": [(10, steps) for steps in (1e3, 1e4, 1e5, 1e6)],
        "N": [(arms, 1e5) for arms in (5, 10, 20, 40, 80)],
    }
    for axes, (varied, sizes) in zip(context.panels(2), sweeps.items(), strict=True):
        found = [_hardest(context, arms, context.steps(steps)) for arms, steps in sizes]
        positions = [steps if varied == "T" else arms for arms, steps in sizes]
        plot_estimates(axes, positions, found, "beta-thompson, worst gap")
        for lower, bound in ((False, bounds.thompson_worst_case), (True, bounds.bandit_lower)):
            heights = [bound(arms)(steps) for arms, steps in sizes]
            plot_shape(axes, positions, heights, [f.value for f in found], bound(1).name, lower)
        fixed = "N = 10 arms" if varied == "T" else "T = 100,000 steps"
        axes.set(ylabel="regret", title=fixed)
        mark_sizes(axes, varied, positions)
        yield near(f"power of {varied}", exponent(positions, found), 0.5, "slide", within=0.2)
        ratio = max(
            regret.value / float(bounds.thompson_worst_case(arms)(steps))
            for regret, (arms, steps) in zip(found, sizes, strict=True)
        )
        yield at_most(f"regret / √(NT ln T), largest over {varied}", Estimate(ratio), 1, "slide")
    figures.share_legend(context.figure)


def _hardest(context: FigureContext, arms: int, steps: int) -> Estimate:
    """One arm is better than the rest, by the worst of some gaps near √(N/T)."""
    gaps = [min(multiple * math.sqrt(arms / steps), 0.5) for multiple in (0.5, 1, 1.5, 2, 3)]
    envs = [Bernoulli([0.5 + gap, *[0.5] * (arms - 1)]) for gap in gaps]
    runs = min(1000, 10**8 // (arms * steps) + 30)
    return max(final_regret(context.simulate(env, "beta-thompson", steps, runs)) for env in envs)


def mismatched_prior(context: FigureContext) -> Iterator[Finding]:
    """A wrong prior or likelihood costs more, but regret stays logarithmic.

    The theorem fixes the prior and lets the rewards be anything. It does not cover every prior:
    one that is sure the arms are poor keeps untried arms waiting for longer than this run.
    """
    agents = {
        "uniform prior": "beta-thompson",
        "too high: Beta(50, 1)": "beta-thompson:alpha=50",
        "too low: Beta(1, 5)": "beta-thompson:beta=5",
        "far too low: Beta(1, 30)": "beta-thompson:beta=30",
        "Gaussian prior and likelihood": "gaussian-thompson",
    }
    study = context.compare(Bernoulli([0.6, 0.5, 0.4, 0.3, 0.2]), agents, steps=1e9, runs=200)
    study.plot(ax=context.panels(1)[0], log_y=True, title="five Bernoulli arms")
    for label, result in study.items():
        # ln T has a power of 0.05 here, and √T one of 0.5.
        yield at_most(f"late power of T, {label}", late_exponent(result), 0.1, "ln T")
