"""The effects' Gaussian posteriors.

A level's effect on an arm is a main effect, which all arms share, plus an interaction. Each has the
prior N(0, ρσ²), where σ² is the variance of the noise and ρ is one of its category's two ratios.
An effect is learned from the residuals of the agent's predictions, as if the others were noise.
"""

import math
from typing import NamedTuple

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import wide

MAIN, INTERACTION = range(2)


@compiled
class EffectSums(NamedTuple):
    """A row for each level, with a column for each arm or one for all."""

    weights: Floats
    totals: Floats
    """Of the trials, and of their residuals."""
    times: Floats
    """The update at which each row was last discounted."""
    categories: Ints
    ratios: Floats
    half_life: float

    def kept(self, row: int, now: int) -> float:
        """The share of the row's sums that has not been forgotten."""
        age = (now - self.times[row]) / self.half_life
        return math.exp(-math.log(2.0) * age) if age > 0 else 1.0

    @compiled(inline=False)
    def main_effect(self, row: int, kept: float) -> tuple[float, float]:
        """Its mean, and its variance in units of σ²."""
        ratios = self.ratios[self.categories[row]]
        total, precision = 0.0, 1 / ratios[MAIN]
        for column in range(self.weights.shape[1]):
            weight = kept * self.weights[row, column]
            shrink = 1 / (1 + weight * ratios[INTERACTION])
            total += kept * self.totals[row, column] * shrink
            precision += weight * shrink
        return total / precision, 1 / precision

    def effect(
        self, row: int, column: int, kept: float, main: tuple[float, float]
    ) -> tuple[float, float]:
        """The same for the whole effect, given those of the main one."""
        ratio = self.ratios[self.categories[row], INTERACTION]
        shrink = 1 / (1 + kept * self.weights[row, column] * ratio)
        mean = shrink * (main[0] + kept * self.totals[row, column] * ratio)
        return mean, shrink * (ratio + shrink * main[1])

    @compiled(inline=False)
    def predict(self, rows: Ints, xs: Floats, column: int, now: int) -> tuple[float, float]:
        """The mean and the variance of the sum of these effects, each times its x."""
        total = total_variance = 0.0
        for i in range(rows.size):
            kept = self.kept(rows[i], now)
            mean, variance = self.effect(rows[i], column, kept, self.main_effect(rows[i], kept))
            total += xs[i] * mean
            total_variance += xs[i] * xs[i] * variance
        return total, total_variance

    @compiled(inline=False)
    def learn(
        self, rows: Ints, xs: Floats, column: int, now: int, error: float, variance: float
    ) -> None:
        """From the error of a prediction whose effects had this variance in all."""
        for i in range(rows.size):
            row, x, kept = rows[i], xs[i], self.kept(rows[i], now)
            for other in range(self.weights.shape[1] if kept < 1 else 0):
                self.weights[row, other] *= kept
                self.totals[row, other] *= kept
            self.times[row] = now
            mean, own = self.effect(row, column, 1.0, self.main_effect(row, 1.0))
            # The other effects are uncertain, and so count as noise for this one.
            weight = x / (1 + max(variance - x * x * own, 0.0))
            self.weights[row, column] += weight * x
            self.totals[row, column] += weight * (error + x * mean)


class Entries(NamedTuple):
    """Some levels' rows, and how strongly each applies."""

    rows: Ints
    xs: Floats


@compiled
class EffectPosterior(NamedTuple):
    """Its methods are for a context whose levels are the first `count` of `staged`."""

    of_contexts: EffectSums
    of_arms: EffectSums
    staged: Entries
    arm_entries: Entries
    arm_starts: Ints
    noise: Floats
    widening: float

    def add_to(self, count: int, now: int, widen: bool, means: Floats, variances: Floats) -> None:
        """Add the effects to each arm's predicted reward; `widen` them to explore."""
        sums, widening = self.of_contexts, self.widening if widen else 0.0
        for i in range(count):
            row, x, seen = self.staged.rows[i], self.staged.xs[i], 0.0
            kept = sums.kept(row, now)
            for arm in range(means.size):
                seen += kept * sums.weights[row, arm]
            # Exploring pays only if the level comes again, as one that has come often will.
            scale = x * x * self.noise[0] * (seen / (seen + 1) if widen else 1.0)
            # Doubt about the main effect is no reason to try one arm rather than another.
            main_mean, main_variance = sums.main_effect(row, kept)
            main = main_mean, 0.0 if widen else main_variance
            for arm in range(means.size):
                mean, variance = sums.effect(row, arm, kept, main)
                neglect = _neglect(kept * sums.weights[row, arm], seen / means.size)
                means[arm] += x * mean
                variances[arm] += scale * variance * (1 + widening * neglect)
        sums, rows, seen = self.of_arms, self.arm_entries.rows, 0.0
        for i in range(rows.size):
            seen += sums.kept(rows[i], now) * sums.weights[rows[i], 0]
        for arm in range(means.size):
            for i in range(self.arm_starts[arm], self.arm_starts[arm + 1]):
                x, kept = self.arm_entries.xs[i], sums.kept(rows[i], now)
                mean, variance = sums.effect(rows[i], 0, kept, sums.main_effect(rows[i], kept))
                neglect = _neglect(kept * sums.weights[rows[i], 0], seen / rows.size)
                means[arm] += x * mean
                variances[arm] += x * x * self.noise[0] * variance * (1 + widening * neglect)

    def learn(self, count: int, now: int, arm: int, residual: float) -> float:
        """`residual` is the reward less the agent's prediction. Returns what is left of it."""
        rows, xs = self.staged.rows[:count], self.staged.xs[:count]
        start, end = self.arm_starts[arm], self.arm_starts[arm + 1]
        arm_rows, arm_xs = self.arm_entries.rows[start:end], self.arm_entries.xs[start:end]
        mean, variance = self.of_contexts.predict(rows, xs, arm, now)
        arm_mean, arm_variance = self.of_arms.predict(arm_rows, arm_xs, wide(0), now)
        error, variance = residual - mean - arm_mean, variance + arm_variance
        self.of_contexts.learn(rows, xs, arm, now, error, variance)
        self.of_arms.learn(arm_rows, arm_xs, wide(0), now, error, variance)
        return error


@compiled
def _neglect(trials: float, even_share: float) -> float:
    return math.log((even_share + 1) / (trials + 1)) if trials < even_share else 0.0
