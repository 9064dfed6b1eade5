"""Intervals and tests over runs. Run i of every agent has the same stream, so runs are paired."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sortes.core.arrays import Floats
from sortes.numerics.special import student_t_tail

LEVEL = 0.05


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval, which are NaN for a single run."""

    mean: Floats
    low: Floats
    high: Floats


def mean_interval(runs: Floats, floor: float = -math.inf, level: float = LEVEL) -> Interval:
    """Student's interval for the mean along the first axis, which is known to be above `floor`."""
    mean, count = runs.mean(axis=0), len(runs)
    if count == 1:
        return Interval(mean, mean * math.nan, mean * math.nan)
    radius = _t_quantile(count - 1, level / 2) * runs.std(axis=0, ddof=1) / math.sqrt(count)
    return Interval(mean, np.maximum(mean - radius, floor), mean + radius)


def paired_differences(differences: Floats, agents: int) -> tuple[Interval, Floats]:
    """Paired t intervals and p-values, with Bonferroni's correction for all pairs of `agents`."""
    pairs, count = max(agents * (agents - 1) // 2, 1), len(differences)
    interval = mean_interval(differences, level=LEVEL / pairs)
    if count == 1:
        return interval, np.ones_like(interval.mean)
    error = differences.std(axis=0, ddof=1) / math.sqrt(count)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.nan_to_num(np.abs(interval.mean) / error)
    tails = np.vectorize(student_t_tail, [float])(count - 1, t)
    return interval, np.minimum(2 * pairs * tails, 1.0)


def power_law(sizes: ArrayLike, finals: Sequence[Floats]) -> Interval:
    """The slope of log mean against log size, by least squares, and its delta-method interval."""
    logs = np.log(np.asarray(sizes, np.float64))
    weights = (logs - logs.mean()) / (logs.var() * logs.size)
    runs = np.column_stack(finals)
    means = runs.mean(axis=0)
    return mean_interval(weights @ np.log(means) + (runs / means - 1) @ weights)


@functools.cache
def _t_quantile(df: int, tail: float) -> float:
    """The t that has this upper tail, by bisection on a logarithmic scale."""
    low, high = 1e-3, 1e15
    while high > low * (1 + 1e-12):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if student_t_tail(df, middle) > tail else (low, middle)
    return high
