"""The probability that each arm has the largest of some Gaussian scores, a context at a time."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from sortes.agents.bandit.common.probabilities import prob_largest
from sortes.core.arrays import Floats
from sortes.interfaces.capabilities import Draws
from sortes.posteriors.prob_best import prob_best
from sortes.posteriors.summaries import StudentTPosteriors

_DRAWS = 2048


def prob_largest_apart(draws: Draws) -> Floats:
    """For independent scores."""
    _, among, means, sds = draws
    if among.all():
        return prob_and_loss(means, sds)[0] if sds.any() else prob_largest(means)
    probabilities = np.zeros(means.shape)
    if among.any():
        kept = draws._replace(contenders=among[among], means=means[:, among], sds=sds[:, among])
        probabilities[:, among] = prob_largest_apart(kept)
    return probabilities


def prob_and_loss(means: Floats, sds: Floats) -> tuple[Floats, Floats]:
    """P(best) and the expected loss of independent Gaussians."""
    gaps = np.maximum(means - means.max(axis=1, keepdims=True), -1e100)
    starts = np.arange(0, means.size, means.shape[1]) if len(means) > 1 else None
    p_best, losses = prob_best(StudentTPosteriors(gaps.ravel(), sds.ravel()), starts)
    return p_best.reshape(means.shape), losses.reshape(means.shape)


def prob_largest_together(draws: Draws, loadings: Iterable[Any]) -> Floats:
    """For scores correlated as loadings·z is, from fixed standard normals z and their negatives."""
    _, among, means, sds = draws
    probabilities = np.zeros(means.shape)
    for i, of_all in enumerate(loadings):
        factors = of_all[among]
        scales = sds[i, among] / (np.linalg.norm(factors, axis=1) + 1e-300)
        noise = _normals(factors.shape[1]) @ factors.T * scales
        # Rounding must not separate arms with the same features.
        width = np.abs(noise).max() + 1e-300
        gaps, noise = (means[i, among] - means[i, among].max()) / width, noise / width
        scores = np.concatenate([gaps + noise, gaps - noise])
        probabilities[i, among] = prob_largest(scores, 1e-10).mean(axis=0)
    return probabilities


@cache
def _normals(columns: int) -> Floats:
    return np.random.default_rng(0).standard_normal((_DRAWS // 2, columns))
