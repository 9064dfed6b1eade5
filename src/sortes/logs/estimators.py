"""Estimates of a policy's mean reward from a log that another policy collected.

IPS is Horvitz and Thompson's, SNIPS Hájek's, and the doubly robust estimate is from Dudík,
Langford and Li (2011), cross-fitted. The usual normal intervals are far too narrow when rewards are
rare or the logger adapted, so these differ from them in three ways, noted below.
"""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sortes.core import text
from sortes.core.arrays import Floats
from sortes.logs.moments import are_binary


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def estimates_table(title: str, named: Mapping[str, Estimate], level: float) -> str:
    lines = [[k, e.value, f"{text.cell(e.low)} to {text.cell(e.high)}"] for k, e in named.items()]
    return text.table([title, "mean reward", f"{100 * level:g}% interval"], lines)


class Sample(NamedTuple):
    """One number for each row of the log."""

    rewards: Floats
    weights: Floats
    """The policy's chance of the logged arm, over the logger's."""
    scarcity: Floats
    """How many times more weight the row's arm should have had; at least 1."""
    fitted: Floats
    """The reward model's mean for the logged arm."""
    expected: Floats
    """The reward model's mean under the policy."""


def effective_size(weights: Floats) -> float:
    return float(weights.sum()) ** 2 / _dot(weights, weights)


def estimates(sample: Sample, level: float) -> dict[str, Estimate]:
    rewards, weights, size = sample.rewards, sample.weights, sample.rewards.size
    ips = _dot(weights, rewards) / size
    snips = ips / float(weights.mean())
    residuals = rewards - sample.fitted
    dr = float(sample.expected.mean()) + _dot(weights, residuals) / size

    # First: a logger that drops an arm seldom logs the huge weights that the arm is owed, so for
    # the variance each arm's weights are scaled up to its share of the policy.
    owed = weights * sample.scarcity
    owed /= min(owed.mean(), 1)
    deviations = rewards - snips
    spread = _dot(owed, deviations, deviations) / float(owed.sum())
    shape = _Shape.of(rewards, spread, effective_size(owed), level)
    noise = _dot(owed, residuals, residuals) / float(owed.sum()) / shape.size
    residuals *= owed
    modelled = (float(sample.expected.var()) + _dot(residuals, residuals) / size) / size
    robust = shape.around(dr, max(modelled, noise))

    deviations *= owed
    variance = max(_dot(deviations, deviations) / size**2, spread / shape.size)
    weighted = {
        "ips": shape.around(ips, max(float((weights * rewards).var()) / size, variance)),
        "snips": shape.around(snips, variance),
    }
    # Second: weighting alone cannot see that an arm is scarce, and the model can.
    return {name: _hull(own, robust) for name, own in weighted.items()} | {"dr": robust}


def plain_mean(rewards: Floats, level: float) -> Estimate:
    shape = _Shape.of(rewards, float(rewards.var()), rewards.size, level)
    return shape.around(float(rewards.mean()), shape.variance / shape.size)


def _dot(*factors: Floats) -> float:
    """The sum of their product, with no array in between."""
    return float(np.einsum(",".join("i" * len(factors)) + "->", *factors))


class _Shape(NamedTuple):
    """The law of one reward under the policy, as far as an interval needs it."""

    variance: float
    least: float
    greatest: float
    size: float
    z: float
    binary: bool

    @classmethod
    def of(cls, rewards: Floats, variance: float, size: float, level: float) -> "_Shape":
        binary = are_binary(rewards)
        least, greatest = (0.0, 1.0) if binary else (float(rewards.min()), float(rewards.max()))
        return cls(variance, least, greatest, size, NormalDist().inv_cdf((1 + level) / 2), binary)

    def around(self, value: float, variance: float) -> Estimate:
        low = value - self._reach(value - self.least, variance)
        high = value + self._reach(self.greatest - value, variance)
        if self.binary:
            low, high = max(low, min(value, 0.0)), min(high, max(value, 1.0))
        return Estimate(value, low, high)

    def _reach(self, room: float, variance: float) -> float:
        """Third: as in Wilson's interval, the variance is that which holds at the interval's end,
        reached by moving probability to the extreme reward that lies `room` away."""
        slope = room - min(self.variance / room, self.greatest - self.least) if room > 0 else 0.0
        share = self.z**2 / self.size
        half = share * slope / 2
        return (half + math.sqrt(half**2 + (1 + share) * self.z**2 * variance)) / (1 + share)


def _hull(own: Estimate, other: Estimate) -> Estimate:
    return Estimate(own.value, min(own.low, other.low), max(own.high, other.high))
