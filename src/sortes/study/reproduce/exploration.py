"""Why an agent must explore, and how a posterior does it."""

from collections.abc import Iterator

import numpy as np

from sortes import bounds
from sortes.core.arrays import Floats
from sortes.envs.bandit.gaussian import Gaussian
from sortes.online.bandit.api import Bandit
from sortes.study.reproduce.context import FigureContext, late_exponent
from sortes.study.reproduce.findings import Estimate, Finding, at_most, near


def greedy_trap(context: FigureContext) -> Iterator[Finding]:
    """An agent that only exploits can play the worse arm forever."""
    curves, ends = context.panels(2)
    agents = ["greedy", "gaussian-thompson"]
    study = context.compare(Gaussian([1.1, 1.0]), agents, steps=1e5, runs=1000)
    trap = bounds.greedy_trap(0.1)
    study.plot(ax=curves, bounds=[trap], lai_robbins=False, log_x=False, log_y=False)
    shares = {agent: study[agent].visits[:, 1] / study[agent].steps for agent in agents}
    ends.hist(list(shares.values()), bins=20, range=(0, 1), label=agents)
    ends.set(xlabel="share of pulls spent on the worse arm", ylabel="runs")
    ends.legend()

    greedy, thompson = study.results()
    worst = np.quantile(greedy.regret[:, -1], 0.75) / greedy.steps
    yield near(
        "greedy: regret per step, upper quartile", Estimate(worst), 0.1, "slide", within=0.02
    )
    yield near("greedy: late power of T", late_exponent(greedy), 1, "slide", within=0.02)
    yield at_most("Thompson: late power of T", late_exponent(thompson), 0.5, "slide")


def posteriors(context: FigureContext) -> Iterator[Finding]:
    """Posteriors sharpen, and each arm is pulled with its probability of being the best."""
    means, times, draws = np.array([0.6, 0.5, 0.3]), (10, 100, 1000), 100_000
    *snapshots, matching = context.panels(4)
    points = np.linspace(0, 1, 501)
    largest_miss = largest_spread = 0.0
    for axes, time, bandit in zip(
        snapshots, times, history(means, times, context.seed), strict=True
    ):
        report = bandit.report()
        p_best = np.array([row.p_best for row in report.arms])
        pulled = np.bincount(bandit.choose_many(draws), minlength=means.size) / draws
        largest_miss = max(largest_miss, np.abs(pulled - p_best).max())
        for row, mean, density in zip(
            report.arms, means, report.posteriors.density(points), strict=True
        ):
            (line,) = axes.plot(points, density, label=f"{row.trials:,} pulls")
            axes.axvline(mean, ymax=0.75, color=line.get_color(), linestyle=":", linewidth=1)
            variance = np.average((points - row.mean) ** 2, weights=density)
            largest_spread = max(largest_spread, np.sqrt(variance * row.trials))
        axes.set(title=f"after {time:,} rounds", xlabel="mean reward", yticks=[])
        axes.set_ylim(0, 1.3 * axes.get_ylim()[1])
        axes.legend(loc="upper right")
        matching.scatter(p_best, pulled, c=[f"C{arm}" for arm in range(means.size)], zorder=2)
    matching.plot([0, 1], [0, 1], "k--", linewidth=1, zorder=1)
    matching.set(xlabel="P(best), by quadrature", ylabel=f"share of {draws:,} choices")

    yield at_most(
        "posterior sd times √pulls, largest", Estimate(largest_spread), 0.5, "Beta distribution"
    )
    noise = 3.5 * 0.5 / draws**0.5
    yield at_most(
        "share of pulls less P(best), largest", Estimate(largest_miss), noise, "sampling noise"
    )


def history(means: Floats, times: tuple[int, ...], seed: int) -> Iterator[Bandit]:
    """One run of Beta Thompson sampling on Bernoulli arms, paused at each of `times`."""
    bandit = Bandit(means.size, agent="beta-thompson", prior=(1, 1), seed=seed)
    rng = np.random.default_rng(seed)
    for rounds in np.diff(times, prepend=0):
        for uniform in rng.random(rounds):
            arm = bandit.choose()
            bandit.update(arm, int(uniform < means[bandit.arms.index(arm)]))
        yield bandit
