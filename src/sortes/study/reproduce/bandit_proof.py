"""The steps of the proof for bandits."""

from collections.abc import Iterator

import numpy as np
from scipy import integrate, stats

from sortes import bounds
from sortes.core.arrays import Floats
from sortes.envs.bandit.bernoulli import Bernoulli
from sortes.online.arms_report import ArmsReport
from sortes.online.bandit.api import Bandit
from sortes.study.reproduce.context import FigureContext
from sortes.study.reproduce.exploration import history
from sortes.study.reproduce.findings import Estimate, Finding, at_least, at_most, near


def two_arms(context: FigureContext) -> Iterator[Finding]:
    """The worse of two arms gets under 16 ln T / Δ² pulls, as the better is never long ignored."""
    counts, waits = context.panels(2)
    for gap in (0.05, 0.1, 0.2):
        result = context.simulate(Bernoulli([0.5 + gap, 0.5]), "beta-thompson", steps=1e8, runs=300)
        pulls, bound = result.regret / gap, bounds.two_arm_pulls(gap)
        (line,) = counts.loglog(result.times[1:], pulls.mean(axis=0)[1:], label=f"Δ = {gap}")
        counts.loglog(result.times[1:], bound(result.times[1:]), "--", color=line.get_color())
        found, limit = Estimate.mean_of(pulls[:, -1]), float(bound(result.steps))
        yield at_most(f"pulls of the worse arm, Δ = {gap}", found, limit, "slide")

        seen = np.unique(np.geomspace(1, 30 / gap**2, 60).astype(int))
        wait = np.array([_wait(0.5 + gap, 0.5, count) for count in seen])
        waits.semilogx(seen, wait, label=f"Δ = {gap}")
        yield near(
            f"last wait for the better arm, Δ = {gap}", Estimate(wait[-1]), 1, "slide", within=0.01
        )
    counts.set(xlabel="steps", ylabel="pulls of the worse arm", title="dashed: 16 ln T / Δ²")
    waits.set(xlabel="pulls of the better arm so far", ylabel="mean wait for its next pull")
    waits.set(title="the hard case: the worse arm's mean is known", ylim=(0, None))
    counts.legend()
    waits.legend()


def _wait(mean: float, other_mean: float, pulls: int) -> float:
    """E[1/p], where p is the probability that a draw beats `other_mean` after so many pulls."""
    successes = np.arange(pulls + 1)
    # A Beta tail is a binomial sum, which is taken in logs as it may be below 1e-308.
    log_p = np.logaddexp.accumulate(stats.binom.logpmf(successes, pulls + 1, other_mean))
    return float(np.exp(stats.binom.logpmf(successes, pulls, mean) - log_p).sum())


def many_arms(context: FigureContext) -> Iterator[Finding]:
    """The best arm is played at least p/(1 − p) times as often as an arm whose draw is not high."""
    means, times = np.array([0.6, 0.5, 0.45, 0.4, 0.3]), (5, 15, 50, 150, 500, 1500)
    thresholds = means[0] - (means[0] - means) / 4
    sides = [
        _sides(report, arm, thresholds[arm])
        for run in range(context.runs(30))
        for report in map(Bandit.report, history(means, times, context.seed + run))
        for arm in range(1, means.size)
    ]
    played, bound = np.array([pair for pair in sides if pair[1] > 1e-4]).T
    (axes,) = context.panels(1)
    axes.loglog(bound, played, ".", alpha=0.5, label="one arm a at one moment of a run")
    axes.loglog([1e-4, 1], [1e-4, 1], "k--", linewidth=1, label="equality")
    axes.set(xlabel="p/(1 − p) · P(arm a is played, with a draw below μ* − Δ/4)")
    axes.set(ylabel="P(the best arm is played)")
    axes.legend(loc="lower right")
    ratio = Estimate(float((played / bound).min()))
    yield at_least(f"left side over right side, least of {played.size}", ratio, 1, "slide")


def _sides(report: ArmsReport, arm: int, threshold: float) -> tuple[float, float]:
    """Both sides of the inequality, where arm 0 is the best and p = P(its draw > threshold)."""
    points: Floats = np.linspace(0, threshold, 2001)
    densities = report.posteriors.density(points)
    below = integrate.cumulative_simpson(densities, x=points, initial=0)
    played_low = integrate.simpson(densities[arm] * np.delete(below, arm, 0).prod(axis=0), x=points)
    return report.arms[0].p_best, float((1 - below[0, -1]) / below[0, -1] * played_low)
