"""Estimates of a policy's mean reward from a log that another policy collected.

IPS is Horvitz and Thompson's, SNIPS Hájek's, and the doubly robust estimate is from Dudík,
Langford and Li (2011), cross-fitted. The usual normal intervals are far too narrow when rewards are
rare or the logger adapted, so these differ from them in three ways, noted below.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from sortes.core import text
from sortes.core.arrays import Floats, Ints
from sortes.logs.common.grouping import are_binary, design_effect

_ROWS_PER_BLOCK = 1 << 15


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def estimates_table(title: str, named: Mapping[str, Estimate], level: float, minimize: bool) -> str:
    lines = [[k, e.value, f"{text.cell(e.low)} to {text.cell(e.high)}"] for k, e in named.items()]
    mean = "mean cost" if minimize else "mean reward"
    return text.table([title, mean, f"{100 * level:g}% interval"], lines)


def estimates_columns(title: str, named: Mapping[str, Estimate]) -> dict[str, Any]:
    columns = zip(*named.values(), strict=True)
    return {title: list(named), **dict(zip(Estimate._fields, columns, strict=True))}


class Sample(NamedTuple):
    """One number for each row of the log."""

    rewards: Floats
    weights: Floats
    """The policy's probability of the logged arm, over the logger's."""
    corrected_weights: Floats
    """The weights, scaled up where the row's arm should have had more."""
    residuals: Floats
    """The reward, less the reward model's mean for the logged arm."""
    expected: Floats
    """The reward model's mean under the policy."""


def effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / np.einsum("i,i", weights, weights))


def estimates(sample: Sample, level: float, inflation: float = 1.0) -> dict[str, Estimate]:
    """`inflation` multiplies each variance, where the rows are not independent."""
    size, mean = sample.rewards.size, partial(_mean, sample)
    ips = mean(lambda s: s.weights * s.rewards)
    snips = ips / float(sample.weights.mean())
    direct = float(sample.expected.mean())
    dr = direct + mean(lambda s: s.weights * s.residuals)

    # First: a logger that drops an arm seldom logs the huge weights that the arm should have, so
    # for the variance each arm's weights are scaled up to its share of the policy.
    mean_weight = mean(lambda s: s.corrected_weights)
    boost = 1 / min(mean_weight, 1)
    spread = mean(lambda s: s.corrected_weights * (s.rewards - snips) ** 2) / mean_weight
    effective = size * mean_weight**2 / mean(lambda s: s.corrected_weights**2)
    interval = _ScoreInterval.create(sample.rewards, spread, effective, level, inflation)
    noise = mean(lambda s: s.corrected_weights * s.residuals**2) / mean_weight / effective
    modelled = mean(
        lambda s: (s.expected - direct) ** 2 + (boost * s.corrected_weights * s.residuals) ** 2
    )
    robust = interval.around(dr, max(modelled / size, noise))

    linear = mean(lambda s: (boost * s.corrected_weights * (s.rewards - snips)) ** 2)
    variance = max(linear / size, spread / effective)
    textbook = mean(lambda s: (s.weights * s.rewards - ips) ** 2) / size
    weighted = {
        "ips": interval.around(ips, max(textbook, variance)),
        "snips": interval.around(snips, variance),
    }
    # Second: weighting alone cannot see that an arm is scarce, and the model can.
    return {name: _hull(own, robust) for name, own in weighted.items()} | {"dr": robust}


def plain_mean(rewards: Floats, level: float, units: Ints | None = None) -> Estimate:
    inflation = design_effect(rewards, units)
    interval = _ScoreInterval.create(rewards, float(rewards.var()), rewards.size, level, inflation)
    return interval.around(float(rewards.mean()), interval.variance / interval.size)


def _mean(sample: Sample, term: Callable[[Sample], Floats]) -> float:
    """A block of rows at a time, since arrays as long as the log cost more to get than to fill."""
    size = sample.rewards.size
    blocks = (slice(start, start + _ROWS_PER_BLOCK) for start in range(0, size, _ROWS_PER_BLOCK))
    return sum(float(term(Sample(*(c[rows] for c in sample))).sum()) for rows in blocks) / size


class _ScoreInterval(NamedTuple):
    """What an interval needs to know of the distribution of one reward under the policy."""

    variance: float
    least: float
    greatest: float
    size: float
    z: float
    binary: bool

    @classmethod
    def create(
        cls, rewards: Floats, variance: float, size: float, level: float, inflation: float
    ) -> "_ScoreInterval":
        binary = are_binary(rewards)
        least, greatest = (0.0, 1.0) if binary else (float(rewards.min()), float(rewards.max()))
        z = NormalDist().inv_cdf((1 + level) / 2) * math.sqrt(inflation)
        return cls(variance, least, greatest, size, z, binary)

    def around(self, value: float, variance: float) -> Estimate:
        low = value - self._reach(value - self.least, variance)
        high = value + self._reach(self.greatest - value, variance)
        if self.binary:
            low, high = max(low, min(value, 0.0)), min(high, max(value, 1.0))
        return Estimate(value, low, high)

    def _reach(self, distance: float, variance: float) -> float:
        """Third: as in Wilson's interval, the variance is that which holds at the interval's end,
        reached by moving probability to the extreme reward that lies `distance` away."""
        span = self.greatest - self.least
        slope = distance - min(self.variance / distance, span) if distance > 0 else 0.0
        share = self.z**2 / self.size
        half = share * slope / 2
        return (half + math.sqrt(half**2 + (1 + share) * self.z**2 * variance)) / (1 + share)


def _hull(own: Estimate, other: Estimate) -> Estimate:
    return Estimate(own.value, min(own.low, other.low), max(own.high, other.high))
