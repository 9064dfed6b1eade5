"""The scale and noise of rewards in any units, so that Beta posteriors can describe them.

Rewards are mapped into [0, 1], from their floor to the top of their range. There, an arm of mean m
has variance φ·m(1 - m), and one of its rewards counts as 1/φ Bernoulli trials (Wedderburn's
quasi-likelihood). So the posterior is exact for clicks, skewed like a gamma for rare purchases,
and close to Gaussian for noise around a level.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.arm_stats import ArmStats

# Where no top is known, one this many typical rewards up stands in for infinity.
_FAR = 1e5


@compiled
class Dispersion(NamedTuple):
    """`low` and `high` bound the rewards, and may be infinite."""

    floor: Floats
    width: Floats
    typical: Floats
    """The largest `typical_reward` of any arm, or 0 while all rewards are equal."""
    pooled: Floats
    """The dispersion φ of all arms together."""
    pooled_variance: Floats
    """The variance within arms, in the units of rewards."""
    low: float
    high: float
    binary: bool
    pooling: float
    """How many of an arm's own rewards the pooled dispersion counts as."""

    @classmethod
    def create(cls, reward_range: tuple[float, float], binary: bool, pooling: float) -> Self:
        low, high = map(float, reward_range)
        fitted = np.zeros(1), np.ones(1), np.ones(1), np.ones(1), np.zeros(1)
        return cls(*fitted, low, high, binary, pooling)

    @compiled(inline=False)
    def fit(self, stats: ArmStats, lowest: float, typical: float) -> None:
        """Choose the scale and the pooled φ. The floor is at most `lowest`, which may be inf."""
        trials = total = sum_sq_dev = 0.0
        for arm in range(stats.trials.size):
            trials, total = trials + stats.trials[arm], total + stats.totals[arm]
            sum_sq_dev += stats.sum_sq_dev[arm]
            lowest = min(lowest, _floor_needed(stats, arm))
        self.pooled_variance[0] = sum_sq_dev / max(trials, 1.0)
        floor = self.floor[0] = max(lowest if trials > 0 or typical > 0 else 0.0, self.low)
        for arm in range(stats.trials.size):
            typical = max(typical, self.typical_reward(stats, arm))
        self.typical[0] = typical
        if typical <= 1e-14 * abs(floor):
            # No two rewards differ yet, so any unit will do.
            self.typical[0], typical = 0.0, abs(floor) if floor != 0 else 1.0
        if floor >= self.high:
            self.floor[0], self.typical[0] = max(self.high - typical, self.low), typical
        width = self.high - self.floor[0] if self.high < math.inf else _FAR * typical
        width = self.width[0] = max(width, 1e-150)

        # The guess that the data must overrule is one reward as noisy as the scale allows.
        mean = self.scaled(total / trials) if trials > 0 else 0.0
        observed = min(typical / width, 1.0) ** 2 / 4 + sum_sq_dev / width**2
        expected = mean * (1 - mean) + 1e-300
        for arm in range(stats.trials.size):
            expected += self.bernoulli_ss(stats, arm)
        self.pooled[0] = _admissible(observed / expected)

    def is_outgrown(self, stats: ArmStats, arm: int) -> bool:
        """Whether the arm's rewards have left the scale that was fitted."""
        floor, typical = self.floor[0], self.typical[0]
        rounding = 1e-12 * (abs(floor) + typical)
        lower = max(_floor_needed(stats, arm), self.low) < floor - rounding
        larger = self.typical_reward(stats, arm) > 2 * typical + rounding
        return bool(not self.binary and (lower or larger))

    def of_arm(self, stats: ArmStats, arm: int) -> float:
        """The arm's φ, drawn toward that of all arms."""
        if self.binary:
            return 1.0
        pooled, expected = self.pooled[0], self.bernoulli_ss(stats, arm)
        own = min(stats.sum_sq_dev[arm] / self.width[0] ** 2 / (expected + 1e-300), 1e280)
        # Among mostly zeros, only the other rewards say anything about the spread.
        evidence = min(max(stats.trials[arm] - 1, 0.0), expected / pooled)
        return _admissible((self.pooling * pooled + evidence * own) / (self.pooling + evidence))

    def scaled(self, reward: float) -> float:
        return float(min(max((reward - self.floor[0]) / self.width[0], 0.0), 1.0))

    def mean(self, stats: ArmStats, arm: int) -> float:
        """The scaled average of an arm, or 0 if it has no rewards."""
        trials = stats.trials[arm]
        return self.scaled(stats.totals[arm] / trials) if trials > 0 else 0.0

    def typical_reward(self, stats: ArmStats, arm: int) -> float:
        """The mean height of rewards above the floor, weighted by height: the size of a sale."""
        trials = stats.trials[arm]
        height = stats.totals[arm] - trials * self.floor[0]
        return float(height / trials + stats.sum_sq_dev[arm] / height) if height > 0 else 0.0

    def bernoulli_ss(self, stats: ArmStats, arm: int) -> float:
        """The scaled sum of squared deviations that the arm would have if φ were 1."""
        mean = self.mean(stats, arm)
        return float(max(stats.trials[arm] - 1, 0.0) * mean * (1 - mean))


@compiled
def _floor_needed(stats: ArmStats, arm: int) -> float:
    """Some reward of the arm lies at least a standard error below its mean."""
    trials = stats.trials[arm]
    if not trials > 0:
        return math.inf
    return float((stats.totals[arm] - math.sqrt(stats.sum_sq_dev[arm] * min(trials, 1.0))) / trials)


@compiled
def _admissible(dispersion: float) -> float:
    return min(max(dispersion, 1e-30), 1.0)
