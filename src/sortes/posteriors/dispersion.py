"""The scale and noise of rewards in any units, so that Beta posteriors can describe them.

Rewards are mapped into [0, 1], from a range a little wider than the one seen. There, an arm of
mean m has variance φ·m(1 - m), and one of its rewards is worth 1/φ Bernoulli trials (Wedderburn's
quasi-likelihood). So the posterior is exact for clicks, skewed like a gamma for rare purchases,
and close to Gaussian for noise around a level.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.arm_stats import LOWEST, ArmStats

_FLOOR, _WIDTH = 0, 1
# The noise of all arms counts as this many of an arm's own rewards.
_BORROWED = 6.0


@compiled
class Noise(NamedTuple):
    """`low` and `high` bound the rewards, and may be infinite."""

    frame: Floats
    worths: Floats
    low: float
    high: float
    binary: bool

    @classmethod
    def unknown(cls, arms: int, reward_range: tuple[float, float], binary: bool) -> Self:
        low, high = reward_range
        return cls(np.array([0.0, 1.0]), np.ones(arms), float(low), float(high), bool(binary))

    def scaled(self, reward: float) -> float:
        return float(min(max((reward - self.frame[_FLOOR]) / self.frame[_WIDTH], 0.0), 1.0))

    def scaled_sd(self, sd: float) -> float:
        return float(sd / self.frame[_WIDTH])

    def mean(self, ledger: ArmStats, arm: int) -> float:
        """The scaled average of an arm, or 0 if it has no rewards."""
        trials = ledger.trials[arm]
        return self.scaled(ledger.totals[arm] / trials) if trials > 0 else 0.0

    def is_constant(self, ledger: ArmStats, arm: int) -> bool:
        """Whether the arm has paid one amount again and again, or just the lowest reward once."""
        trials = ledger.trials[arm]
        if trials < 1.5:
            lowest = self.scaled(ledger.extremes[LOWEST])
            return bool(trials > 0 and self.mean(ledger, arm) < lowest + 1e-8)
        return bool(ledger.sum_sq_dev[arm] < 1e-16 * trials * self.frame[_WIDTH] ** 2)

    @compiled(inline=False)
    def fit(self, ledger: ArmStats, lowest: float, highest: float) -> None:
        """Choose the range, then each arm's dispersion φ, drawn toward that of all arms."""
        trials = total = 0.0
        for arm in range(self.worths.size):
            trials, total = trials + ledger.trials[arm], total + ledger.totals[arm]
        if lowest > highest:
            lowest = highest = min(max(0.0, self.low), self.high)
        centre = total / trials if trials > 0 else (lowest + highest) / 2
        seen, below = highest - lowest, (centre - lowest) / 3
        if seen <= 1e-14 * abs(highest):  # With no spread yet, any unit will do.
            seen = below = abs(highest) if highest != 0 else 1.0
        self.frame[_FLOOR] = max(lowest - below, self.low)
        width = self.frame[_WIDTH] = max(
            min(highest + seen, self.high) - self.frame[_FLOOR], 1e-150
        )

        # The guess that the data must overrule: one reward as noisy as the range seen allows.
        centre = self.scaled(centre)
        spread, room = min(seen / width, 1.0) ** 2 / 4, centre * (1 - centre) + 1e-300
        for arm in range(self.worths.size):
            spread, room = spread + ledger.sum_sq_dev[arm] / width**2, room + self.room(ledger, arm)
        pooled = _admissible(spread / room)
        for arm in range(self.worths.size):
            room = self.room(ledger, arm)
            own = min(ledger.sum_sq_dev[arm] / width**2 / (room + 1e-300), 1e300)
            # Among mostly zeros, only the other rewards say anything about the spread.
            evidence = min(max(ledger.trials[arm] - 1, 0.0), room / pooled)
            dispersion = (_BORROWED * pooled + evidence * own) / (_BORROWED + evidence)
            self.worths[arm] = 1 / _admissible(dispersion)

    def room(self, ledger: ArmStats, arm: int) -> float:
        """The scaled sum of squares that the arm would have at a dispersion of 1."""
        mean = self.mean(ledger, arm)
        return float(max(ledger.trials[arm] - 1, 0.0) * mean * (1 - mean))


@compiled
def _admissible(dispersion: float) -> float:
    return min(max(dispersion, 1e-12), 1.0)
