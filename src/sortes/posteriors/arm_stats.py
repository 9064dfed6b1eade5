"""All that a bandit remembers of its rewards: a few sums for each arm."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled, kernel

LOWEST, HIGHEST = 0, 1
_FORGOTTEN = 1e-9


@compiled
class ArmStats(NamedTuple):
    """`squares` sums the squared deviations from an arm's mean; `extremes` covers all arms."""

    trials: Floats
    totals: Floats
    squares: Floats
    extremes: Floats

    @classmethod
    def empty(cls, arms: int) -> Self:
        return cls(np.zeros(arms), np.zeros(arms), np.zeros(arms), np.array([math.inf, -math.inf]))

    def record(self, arm: int, reward: float) -> bool:
        """Add one reward, and say whether it is a new extreme."""
        self.add(arm, 1.0, reward, 0.0)
        return self.extend_range(reward, reward)

    def add(self, arm: Any, trials: Any, total: Any, squares: Any) -> None:
        """Merge in the sums of more rewards. From Python, each argument may be an array."""
        before = self.trials[arm]
        gap = total * before - self.totals[arm] * trials
        self.squares[arm] += squares + gap * gap / (before * trials * (before + trials) + 1e-300)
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
def fade(ledger: ArmStats, share: float) -> None:
    """Keep this share of the weight of every reward. The extremes close in on the means."""
    lowest, highest = math.inf, -math.inf
    for arm in range(ledger.trials.size):
        kept = share if ledger.trials[arm] * share > _FORGOTTEN else 0.0
        ledger.trials[arm] *= kept
        ledger.totals[arm] *= kept
        ledger.squares[arm] *= kept
        if kept > 0:
            mean = ledger.totals[arm] / ledger.trials[arm]
            lowest, highest = min(lowest, mean), max(highest, mean)
    if lowest <= highest:
        lowest += (ledger.extremes[LOWEST] - lowest) * math.sqrt(share)
        highest += (ledger.extremes[HIGHEST] - highest) * math.sqrt(share)
    ledger.extremes[LOWEST], ledger.extremes[HIGHEST] = lowest, highest


def select(ledger: ArmStats, arms: Any) -> ArmStats:
    """The sums of some arms, without extremes that only the others can have paid."""
    trials, totals, squares = ledger.trials[arms], ledger.totals[arms], ledger.squares[arms]
    tried = trials > 0
    # No reward's squared deviation exceeds the sum of them all.
    means, reach = totals[tried] / trials[tried], np.sqrt(squares[tried])
    lowest = max(ledger.extremes[LOWEST], (means - reach).min(initial=math.inf))
    highest = min(ledger.extremes[HIGHEST], (means + reach).max(initial=-math.inf))
    return ArmStats(trials, totals, squares, np.array([lowest, highest]))
