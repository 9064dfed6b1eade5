"""A report's posteriors, under the user's prior or a weak one centred on all the arms together."""

import numpy as np
from numpy.typing import ArrayLike

from sortes.core.arrays import Bools, Floats, Ints
from sortes.posteriors.summaries import (
    BetaPosteriors,
    Posteriors,
    StudentTPosteriors,
    per_arm,
    per_experiment,
)
from sortes.verdicts.pairs import TINY, Sample, payments, scale_of

Prior = tuple[ArrayLike, ArrayLike]
"""A Beta's shapes, or for real rewards a mean and an sd. An arm with NaN has the default."""

# The default prior holds this many successes, or failures if those are the rarer.
_PRIOR_EVENTS = 0.5
# An arm counts fully toward the prior's centre once it has many more trials than this.
_FULL_TRIALS = 100.0
# The weight of one more reward at the far end of a known range, in the spread of a posterior.
_UNSEEN_WEIGHT = 0.5
FEW_TRIALS, _FEW_PAID = 10, 5


def posteriors_of(sample: Sample, rewards: str, prior: Prior | None, edges: Ints) -> Posteriors:
    if rewards == "binary":
        return _beta_posteriors(sample, prior, edges)
    if prior is not None and rewards == "unit":
        a, b = (np.asarray(shape, float) for shape in prior)
        prior = a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)
    trials, mean, variance, bottom, top = sample
    plain = StudentTPosteriors.from_moments(trials, mean, variance * trials, edges[:-1])
    far = np.maximum(top - mean, mean - bottom)
    weight = _UNSEEN_WEIGHT if rewards == "unit" else 1 / (1 + payments(*sample[:4]))
    variances = plain.scales**2 + weight * (far / (trials + 1)) ** 2
    # The default prior only limits the spread, so that each mean stays the one that was seen.
    centre, _, scale = pooled(sample, edges)
    widest = scale**2 / _PRIOR_EVENTS + (plain.locs - centre) ** 2
    variances = np.where(widest > 0, np.minimum(variances, widest), variances)
    weak = StudentTPosteriors(plain.locs, np.sqrt(variances), plain.dfs)
    return weak if prior is None else weak.with_prior(*prior, tried=trials > 0)


def barely_tried(sample: Sample, edges: Ints) -> Bools:
    """The arms with too few trials to have shown even one typical reward."""
    _, variance, scale = pooled(sample, edges)
    paid = payments(sample.trials, sample.mean, sample.variance, 0.0)
    sparse = (sample.trials * scale**2 < variance) & (paid < _FEW_PAID)
    return np.asarray(sparse | (sample.trials < FEW_TRIALS))


def _beta_posteriors(sample: Sample, prior: Prior | None, edges: Ints) -> BetaPosteriors:
    trials, successes = sample.trials, sample.trials * sample.mean
    total = per_experiment(np.add, trials, edges)
    centre = (pooled(sample, edges)[0] * total + 0.5) / (total + 1)
    centre = centre.clip(1e-15, 1 - 1e-15)
    weight = _PRIOR_EVENTS / np.minimum(centre, 1 - centre)
    # Half a success is many trials at a low rate, and must not hold down an arm far above it.
    rate = ((successes + weight * centre) / (trials + weight)).clip(1e-15, 1 - 1e-15)
    weight = np.minimum(weight, _PRIOR_EVENTS / np.minimum(rate, 1 - rate))
    shapes = [weight * centre, weight * (1 - centre)]
    for side, shape in enumerate(prior or ()):
        given = ~np.isnan(np.asarray(shape, float))
        shapes[side] = np.where(
            given, per_arm("prior", shape, trials.size, 0, finite=given), shapes[side]
        )
    return BetaPosteriors.from_counts(
        trials, successes, (shapes[0].clip(1e-12), shapes[1].clip(1e-12))
    )


def pooled(sample: Sample, edges: Ints) -> tuple[Floats, Floats, Floats]:
    """For each arm, the mean, variance and scale of its experiment's rewards."""
    weights = sample.trials / (sample.trials + _FULL_TRIALS)
    weights /= per_experiment(np.add, weights, edges) + TINY
    mean = per_experiment(np.add, weights * sample.mean, edges)
    variance = per_experiment(
        np.add, weights * (sample.variance + (sample.mean - mean) ** 2), edges
    )
    return mean, variance, scale_of(mean, variance, sample.bottom, sample.top)
