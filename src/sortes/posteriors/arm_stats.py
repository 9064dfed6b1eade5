"""The sufficient statistics of each arm's rewards, and how they merge."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled, kernel

LOWEST, HIGHEST = 0, 1
# An arm with fewer trials than this, after discounting, counts as untried.
_FORGOTTEN = 1e-9


@compiled
def between_sum_sq_dev(trials: Any, total: Any, other_trials: Any, other_total: Any) -> Any:
    """What the gap between two samples' means adds to their merged sum of squared deviations.

    This is the update of Chan, Golub and LeVeque (1979). It takes numbers or arrays.
    """
    gap = other_total * trials - total * other_trials
    return gap * gap / (trials * other_trials * (trials + other_trials) + 1e-300)


@compiled
class ArmStats(NamedTuple):
    """Trials may be fractions, where rewards are weighted or discounted."""

    trials: Floats
    totals: Floats
    sum_sq_dev: Floats
    """The sum of the squared deviations from the arm's mean."""
    extremes: Floats
    """The lowest and the highest reward of any arm; (inf, -inf) until one is known."""

    @classmethod
    def create(cls, arms: int) -> Self:
        return cls.from_sums(np.zeros(arms), np.zeros(arms), np.zeros(arms))

    @classmethod
    def from_sums(cls, trials: Floats, totals: Floats, sum_sq_dev: Floats) -> Self:
        return cls(trials, totals, sum_sq_dev, np.array([math.inf, -math.inf]))

    @property
    def means(self) -> Floats:
        """Zero where there are no trials. For Python only."""
        return self.totals / np.maximum(self.trials, 1e-300)

    def record(self, arm: int, reward: float) -> bool:
        """Add one reward, and say whether it is a new extreme."""
        self.add(arm, 1.0, reward, 0.0)
        return self.extend_range(reward, reward)

    def add(self, arm: Any, trials: Any, total: Any, sum_sq_dev: Any) -> None:
        """Merge in the sums of more rewards. From Python, each argument may be an array."""
        between = between_sum_sq_dev(self.trials[arm], self.totals[arm], trials, total)
        self.sum_sq_dev[arm] += sum_sq_dev + between
        self.totals[arm] += total
        self.trials[arm] += trials

    def extend_range(self, low: float, high: float) -> bool:
        """Make `extremes` cover [low, high], and say whether that changed them."""
        if self.extremes[LOWEST] <= low and high <= self.extremes[HIGHEST]:
            return False
        self.extremes[LOWEST] = min(self.extremes[LOWEST], low)
        self.extremes[HIGHEST] = max(self.extremes[HIGHEST], high)
        return True


@kernel
def discount(stats: ArmStats, factor: float) -> None:
    """Multiply the weight of every reward by `factor`. The extremes close in on the means."""
    lowest, highest = math.inf, -math.inf
    for arm in range(stats.trials.size):
        kept = factor if stats.trials[arm] * factor > _FORGOTTEN else 0.0
        stats.trials[arm] *= kept
        stats.totals[arm] *= kept
        stats.sum_sq_dev[arm] *= kept
        if kept > 0:
            mean = stats.totals[arm] / stats.trials[arm]
            lowest, highest = min(lowest, mean), max(highest, mean)
    if lowest <= highest:
        lowest += (stats.extremes[LOWEST] - lowest) * math.sqrt(factor)
        highest += (stats.extremes[HIGHEST] - highest) * math.sqrt(factor)
    stats.extremes[LOWEST], stats.extremes[HIGHEST] = lowest, highest


def select(stats: ArmStats, arms: Any) -> ArmStats:
    """The sums of some arms, without extremes that only the others can have paid."""
    trials, totals, sum_sq_dev = stats.trials[arms], stats.totals[arms], stats.sum_sq_dev[arms]
    tried = trials > 0
    # No reward's squared deviation exceeds the sum of them all.
    means, reach = totals[tried] / trials[tried], np.sqrt(sum_sq_dev[tried])
    lowest = max(stats.extremes[LOWEST], (means - reach).min(initial=math.inf))
    highest = min(stats.extremes[HIGHEST], (means + reach).max(initial=-math.inf))
    return ArmStats(trials, totals, sum_sq_dev, np.array([lowest, highest]))


def pool(stats: ArmStats, groups: Ints, size: int = 0) -> ArmStats:
    """Merge the entries that have the same number in `groups`, into at least `size` entries."""
    trials, totals = (np.bincount(groups, sums, size).astype(float) for sums in stats[:2])
    pooled = ArmStats(trials, totals, np.zeros(trials.size), stats.extremes.copy())
    between = stats.trials * (stats.means - pooled.means[groups]) ** 2
    pooled.sum_sq_dev[:] = np.bincount(groups, stats.sum_sq_dev + between, size)
    return pooled
