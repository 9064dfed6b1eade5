"""The probability that each arm has the largest score, for the states' `probabilities`.

The integrals are imported when first needed, so that simulations do not load them.
"""

import numpy as np

from sortes.core.arrays import Floats


def prob_largest(scores: Floats, tolerance: float = 0.0) -> Floats:
    """For fixed scores: ties share equally, along the last axis."""
    highest = scores >= scores.max(axis=-1, keepdims=True) - tolerance
    return np.asarray(highest / highest.sum(axis=-1, keepdims=True))


def prob_largest_beta(alphas: Floats, betas: Floats) -> Floats:
    from sortes.posteriors.prob_best import prob_best
    from sortes.posteriors.summaries import LARGEST_SHAPE, SMALLEST_SHAPE, BetaPosteriors

    shapes = np.array([alphas, betas])
    shapes /= np.maximum(shapes.max(axis=0) / (LARGEST_SHAPE / 2), 1)
    return prob_best(BetaPosteriors(*np.maximum(shapes, SMALLEST_SHAPE)))[0]


def prob_largest_normal(means: Floats, sds: Floats) -> Floats:
    from sortes.posteriors.prob_best import prob_best
    from sortes.posteriors.summaries import StudentTPosteriors

    return prob_best(StudentTPosteriors(means, sds))[0]
