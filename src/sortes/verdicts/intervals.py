"""Intervals for an arm's mean, and for its lift over the control."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.verdicts.pairs import TINY, Sample, bound, contrast, is_ahead


class Lifts(NamedTuple):
    """0.1 is 10% above the control. NaN is unknown, and an end may be infinite."""

    values: Floats
    lows: Floats
    highs: Floats


def mean_interval(sample: Sample, squared_z: Floats, level: float) -> tuple[Floats, Floats]:
    """Wilson's interval on the sample's range, wide enough for extreme rewards not yet seen."""
    trials, mean, variance, bottom, top = sample
    below, above = np.maximum(mean - bottom, 0), np.maximum(top - mean, 0)
    noise = squared_z * np.minimum(variance, below * above)
    pull = noise / (noise + trials * below * above + TINY)
    shift = pull * (above - below) / 2
    reach = np.hypot(np.sqrt(pull * (1 - pull) * below * above), pull * (above + below) / 2)
    # The rule of three: an event that has not come in n trials has a rate below about 3 / n.
    unseen = -np.expm1(np.log((1 - level) / 2) / (trials + TINY))
    low = np.minimum(mean + shift - reach, mean - unseen * below)
    high = np.maximum(mean + shift + reach, mean + unseen * above)
    return np.maximum(low, bottom), np.minimum(high, top)


def lifts(arms: Sample, control: Sample, level: float, *, anytime: bool) -> Lifts:
    """The two means' intervals, combined as Zou and Donner (2008) do, on their logarithms."""
    found = contrast(arms, control)
    squared_z = bound(found.variance, found.scale, 1 - level, anytime=anytime)
    both = Sample(*np.stack([arms, control], axis=1))
    ours, theirs = np.stack([both.mean, *mean_interval(both, squared_z, level)], axis=1)
    known = (arms.trials > 0) & (control.trials > 0)
    with np.errstate(all="ignore"):
        values = (arms.mean - control.mean) / np.abs(control.mean)
        low, high = _ratio_interval(ours, theirs)
        lows, highs, negative = low - 1, high - 1, control.mean < 0
        if negative.any():
            low, high = _ratio_interval(-ours[[0, 2, 1]], -theirs[[0, 2, 1]])
            lows, highs = np.where(negative, [1 - high, 1 - low], [lows, highs])
    if level == 0.95:
        # The test has the last word on zero, so that an interval never contradicts the verdict.
        lows = _agreeing(lows, is_ahead(found, anytime=anytime))
        highs = -_agreeing(-highs, is_ahead(found._replace(gap=-found.gap), anytime=anytime))
    values = np.where(np.isfinite(values), values, np.nan)
    return Lifts(*(np.where(known, figures, np.nan) for figures in (values, lows, highs)))


def _ratio_interval(over: Floats, under: Floats) -> tuple[Floats, Floats]:
    """Each argument has a row of means, of lows and of highs. Those of `under` are positive."""
    (a, a_low, a_high), (b, b_low, b_high) = over, under
    # The corners of the two intervals hold whatever the signs, but are wider than need be.
    corners = np.array([a_low / b_high, a_low / b_low, a_high / b_high, a_high / b_low])
    down = np.hypot(np.log(a / a_low), np.log(b_high / b))
    up = np.hypot(np.log(a_high / a), np.log(b / b_low))
    ratio = np.where(a_low >= 0, a / b, np.nan)
    low = np.fmax(np.fmin.reduce(corners), ratio * np.exp(-down))
    high = np.fmin(np.fmax.reduce(corners), ratio * np.exp(up))
    return np.where(b_low >= 0, low, -np.inf), np.where(b_low > 0, high, np.inf)


def _agreeing(lows: Floats, shown: Bools) -> Floats:
    return np.where(shown, np.maximum(lows, TINY), np.minimum(lows, 0))
