"""The one test of whether an arm's mean is above another's.

Each function takes numbers or arrays, so that compiled code and NumPy share it.
"""

from typing import Any, NamedTuple

import numpy as np

from sortes.core.jit import compiled

FALSE_WINNERS = 0.05
"""The largest share of experiments that may name an arm which is not better than the rest."""
TYPICAL_GAP = 0.3
"""The gap, in units of `scale`, that the anytime test finds soonest."""
NEGLIGIBLE_GAP = 0.05
"""Arms that are shown to be this close, in units of `scale`, are not worth telling apart."""
RARE_REWARD = 0.75
"""A gap that L extreme rewards would close has a squared z-score of at most L over this."""
# An arm that has paid k times may yet pay beyond the range seen, by this many ranges over 1 + k.
_UNSEEN_RANGES = 9.0
# The share of a step that one look takes off the gap, or small counts would pass too often.
_CONTINUITY = 0.85
TINY = 1e-300


class Sample(NamedTuple):
    """One arm's rewards. Where they are weighted, `trials` is the effective sample size."""

    trials: Any
    mean: Any
    variance: Any
    """Of one reward."""
    bottom: Any
    top: Any
    """No reward is taken to lie below `bottom` or above `top`."""


class Contrast(NamedTuple):
    """How far one sample's mean lies above another's."""

    gap: Any
    variance: Any
    """Of the gap, if the true means are equal."""
    step: Any
    """The most that one more reward could take from the gap."""
    scale: Any
    negligible: Any
    """The largest gap that does not matter."""


@compiled
def payments(trials: Any, mean: Any, variance: Any, lowest: Any) -> Any:
    """How many rewards tell of their size. Revenue is mostly zeros, which tell nothing of it."""
    return trials * np.maximum(mean * mean / (mean * mean + variance + TINY), 1.0 * (lowest < 0))


@compiled
def real_sample(trials: Any, mean: Any, variance: Any, lowest: Any, highest: Any) -> Sample:
    """A sample of rewards with no known range. `lowest` and `highest` were seen in any arm."""
    unseen = (highest - lowest) * _UNSEEN_RANGES / (1 + payments(trials, mean, variance, lowest))
    bottom = np.maximum(lowest - unseen, (lowest < 0) * (lowest - unseen))
    return Sample(trials, mean, variance, bottom, highest + unseen)


@compiled
def scale_of(mean: Any, variance: Any, bottom: Any, top: Any) -> Any:
    """The natural size of a gap: the mean of rare rewards, and the sd of noise around a level."""
    margin = np.maximum(np.minimum(mean - bottom, top - mean), 0.0)
    # The second term keeps a few refunds from making sparse revenue look like noise around zero.
    sparse = np.abs(mean) + 5 * variance / (top - bottom + 1e-9 * np.sqrt(variance) + TINY)
    return np.minimum(np.minimum(margin, sparse), np.sqrt(variance))


@compiled
def contrast(upper: Sample, lower: Sample) -> Contrast:
    """The variance is that of Delyon (2009): a third of the observed, two thirds of the expected.

    That mix keeps Gaussian tails however uneven the split. It is raised to the observed variance
    for arms whose spreads differ, and to what a rare extreme reward would add.
    """
    n, m = upper.trials + 1e-9, lower.trials + 1e-9
    gap = (upper.mean - lower.mean) * ((upper.trials > 0) & (lower.trials > 0))
    mean = (n * upper.mean + m * lower.mean) / (n + m)
    above = upper.variance + (upper.mean - mean) ** 2
    below = lower.variance + (lower.mean - mean) ** 2
    pooled = (n * above + m * below) / (n + m)
    observed, expected = above / n + below / m, pooled / n + pooled / m
    ahead = gap >= 0
    step = np.maximum(
        (ahead * (mean - upper.bottom) + (gap < 0) * (upper.top - mean)) / n,
        (ahead * (lower.top - mean) + (gap < 0) * (mean - lower.bottom)) / m,
    )
    variance = np.maximum(observed, (observed + 2 * expected) / 3)
    variance = np.maximum(variance, RARE_REWARD * np.abs(gap) * step) + TINY
    bottom, top = np.maximum(upper.bottom, lower.bottom), np.minimum(upper.top, lower.top)
    scale = scale_of(mean, pooled, bottom, top)
    negligible = NEGLIGIBLE_GAP * np.minimum(scale, np.abs(mean))
    # An arm that seldom fails, and has most of the trials, must not set the scale for a broken one.
    midway = lower.mean + gap / 2, (upper.variance + lower.variance) / 2 + gap**2 / 4
    scale = np.maximum(scale, scale_of(midway[0], midway[1], bottom, top))
    return Contrast(gap, variance, step, scale, negligible)


@compiled
def anytime_bound(variance: Any, scale: Any, error: float) -> Any:
    """The squared z-score that noise ever passes, on either side, with probability `error`.

    This is the normal mixture boundary of Robbins (1970).
    """
    information = (TYPICAL_GAP * scale) ** 2 / (variance + TINY) + 1e-9
    return (1 + 1 / information) * (np.log1p(information) - 2 * np.log(error))


@compiled
def anytime_surplus(found: Contrast) -> Any:
    """How far the squared z-score is past the boundary. Above 0, the upper arm beats the lower."""
    bound = anytime_bound(found.variance, found.scale, FALSE_WINNERS)
    return np.maximum(found.gap, 0.0) ** 2 / found.variance - bound


@compiled
def is_negligible(found: Contrast, squared_z: Any) -> Any:
    """Whether the gap's whole interval is."""
    return np.abs(found.gap) + np.sqrt(found.variance * squared_z) + found.step < found.negligible


def bound(variance: Any, scale: Any, error: float, *, anytime: bool) -> Any:
    """`anytime_bound`, or its like for a single look."""
    from scipy.special import ndtri

    if anytime:
        return anytime_bound(variance, scale, error)
    return np.full(np.shape(variance), ndtri(error / 2) ** 2)


def is_ahead(found: Contrast, *, anytime: bool) -> Any:
    """Whether the gap is shown to be above zero."""
    if anytime:
        return anytime_surplus(found) > 0
    reach = np.sqrt(found.variance * bound(found.variance, 0, FALSE_WINNERS, anytime=False))
    return found.gap - _CONTINUITY * found.step > reach


def beats(upper: Sample, lower: Sample, *, anytime: bool) -> Any:
    """Whether the first mean is shown to be above the second."""
    return is_ahead(contrast(upper, lower), anytime=anytime)


def guessed_extremes(trials: Any, means: Any, sum_sq_dev: Any) -> tuple[Any, Any]:
    """Each arm's lowest and highest reward, where only their sums are known."""
    reach = np.sqrt(sum_sq_dev * np.minimum(4 / (trials + TINY), 1))
    return means - reach, means + reach


def select(sample: Sample, arms: Any) -> Sample:
    return Sample(*(field[arms] for field in sample))
