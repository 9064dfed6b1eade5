"""Standardising a regression's columns, and deciding when it is due to be fitted afresh.

Column 0 is the reward, and the features follow.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled

Stored = dict[str, tuple[str, Floats]]
"""A posterior's learned arrays by name, each with a letter for each of its axes: a for an arm,
m for a model, c for a column, - for any other. All else about a posterior follows from them."""

_SINCE_FIT, _WEIGHT, _SURPRISED = range(3)
# A fit is due at once if the variance of a column has grown this many times over.
_VARIANCE_JUMP = 4.0


class RefitSchedule(NamedTuple):
    """Refit when the rounds have grown by `growth`, but keep the gaps between these two."""

    growth: float
    shortest: float
    longest: float
    half_life: float

    @classmethod
    def create(
        cls, growth: float, shortest: float, longest: float, half_life: float | None
    ) -> Self:
        return cls(growth, float(shortest), float(longest), float(half_life or math.inf))


@compiled
class Standardizer(NamedTuple):
    """Running summaries of each column, and the centres and factors that the last fit took."""

    means: Floats
    squares: Floats
    lows: Floats
    highs: Floats
    centres: Floats
    factors: Floats
    fitted_variances: Floats
    clock: Floats
    """The three numbers named above, which are saved as one array."""
    schedule: RefitSchedule

    @classmethod
    def create(cls, features: int, schedule: RefitSchedule) -> Self:
        means, squares, lows, highs, centres, factors, variances = (
            np.zeros(features + 1) for _ in range(7)
        )
        factors[0] = 1.0
        return cls(means, squares, lows, highs, centres, factors, variances, np.zeros(3), schedule)

    def stored(self) -> Stored:
        return {
            "column_means": ("c", self.means),
            "column_squares": ("c", self.squares),
            "column_lows": ("c", self.lows),
            "column_highs": ("c", self.highs),
            "column_centres": ("c", self.centres),
            "column_factors": ("c", self.factors),
            "column_fitted_variances": ("c", self.fitted_variances),
            "clock": ("-", self.clock),
        }

    def weight(self) -> float:
        """The number of rounds, less what has been forgotten."""
        return float(self.clock[_WEIGHT])

    def rounds_since_fit(self) -> float:
        return float(self.clock[_SINCE_FIT])

    def standardise(self, row: Floats, out: Floats) -> None:
        """Write 1 and the features, whose squares then add up to about 1."""
        out[0] = 1.0
        centres, factors, features = self.centres[1:], self.factors[1:], out[1:]
        for j in range(row.size):
            features[j] = (row[j] - centres[j]) * factors[j]

    def to_score(self, reward: float) -> float:
        return float((reward - self.centres[0]) * self.factors[0])

    def to_reward(self, score: float) -> float:
        return float(self.centres[0] + score / self.factors[0])

    @compiled(inline=False)
    def record(self, reward: float, row: Floats, entry: Floats) -> None:
        """Count one round, and write its columns to `entry`."""
        entry[0] = reward
        for j in range(row.size):
            entry[j + 1] = row[j]
        first = self.clock[_WEIGHT] == 0
        self.clock[_SINCE_FIT] += 1
        self.clock[_WEIGHT] += 1
        share, surprised = 1 / self.clock[_WEIGHT], False
        for j in range(entry.size):
            value, gap = entry[j], entry[j] - self.means[j]
            self.means[j] += gap * share
            self.squares[j] += gap * gap * (1 - share)
            self.lows[j] = value if first else min(self.lows[j], value)
            self.highs[j] = value if first else max(self.highs[j], value)
            surprised |= self.squares[j] * share > _VARIANCE_JUMP * self.fitted_variances[j]
        self.clock[_SURPRISED] = surprised

    def due(self, slack: float) -> bool:
        """`slack` stretches the usual gap between fits."""
        since, weight, schedule = self.clock[_SINCE_FIT], self.clock[_WEIGHT], self.schedule
        usual = min(slack * schedule.growth * weight, schedule.longest)
        gap = max(0.0 if self.clock[_SURPRISED] else usual, min(schedule.shortest, weight / 3))
        # Forgetting happens at a fit, so fits must be close together on its time scale.
        return bool(since >= min(gap, slack * schedule.half_life / 6))

    def reward_is_steady(self) -> bool:
        """Whether the reward's scale at the last fit is still about right."""
        variance = self.squares[0] / self.clock[_WEIGHT]
        return bool(0 < variance <= _VARIANCE_JUMP * self.fitted_variances[0])

    @compiled(inline=False)
    def rescale(self) -> float:
        """Take new centres and factors. Returns the share of the past to keep."""
        spread = 0.0
        for j in range(self.means.size):
            variance = self.fitted_variances[j] = self.squares[j] / self.clock[_WEIGHT]
            extent = self.highs[j] - self.lows[j]
            varies = extent > 1e-13 * abs(self.means[j]) and variance > 1e-100
            self.centres[j] = self.means[j]
            if j == 0:
                self.factors[j] = 1 / math.sqrt(variance) if varies else 1.0
            else:
                # By the deviation alone, a rarely set feature would outweigh all the others.
                self.factors[j] = 1 / math.sqrt(math.sqrt(variance) * extent) if varies else 0.0
                spread += variance * self.factors[j] * self.factors[j]
        kept: float = 0.5 ** (self.clock[_SINCE_FIT] / self.schedule.half_life)
        for j in range(self.means.size):
            self.squares[j] *= kept
            if j > 0 and spread > 0:
                self.factors[j] /= math.sqrt(spread)
        self.clock[_WEIGHT] *= kept
        self.clock[_SINCE_FIT] = 0
        return kept
