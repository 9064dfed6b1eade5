"""Fitting each category's two ratios, by Fisher scoring of the marginal likelihood.

So a category that tells nothing, or the same of every arm, costs next to no exploration.
"""

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.online.contextual.effects.hyperparameters import EffectHyperparameters
from sortes.online.contextual.effects.posterior import EffectSums

MIN_RATIO, MAX_RATIO = 1e-4, 1e4
_STEPS = 4


def fit_ratios(
    sums: EffectSums, noise: float, now: int, margin: float, tuned: EffectHyperparameters
) -> None:
    """Each is set `margin` standard errors above its estimate."""
    rows, columns = np.nonzero(sums.weights)
    kept = 0.5 ** ((now - sums.times[rows]) / sums.half_life)
    weights, ratios = kept * sums.weights[rows, columns], sums.ratios
    totals = (kept * sums.totals[rows, columns] / np.sqrt(noise)).clip(-1e50, 1e50)
    for _ in range(_STEPS if rows.size else 0):
        score, information = _score_and_information(sums, rows, weights, totals)
        guessed = tuned.first_ratio_weight / (tuned.first_ratio + ratios) ** 2
        score += guessed * (tuned.first_ratio - ratios)
        information += guessed[:, None] * np.eye(2)
        ratios += np.linalg.solve(information, score[..., None])[..., 0]
        ratios += margin * np.sqrt(2 / information.diagonal(axis1=1, axis2=2))
        ratios.clip(MIN_RATIO, MAX_RATIO, out=ratios)


def _score_and_information(
    sums: EffectSums, rows: Ints, weights: Floats, totals: Floats
) -> tuple[Floats, Floats]:
    """Twice those of each category, from the cells that were tried.

    A level's mean residuals y have the precision P = diag(p) - v·pp′, with v the posterior variance
    of its main effect. For a ratio that scales the covariance C, the score is y′PCPy - tr PC.
    """

    def by_level(cells: Floats) -> Floats:
        return np.asarray(np.bincount(rows, cells, sums.categories.size), float)

    def by_category(*levels: Floats) -> Floats:
        return np.transpose([np.bincount(sums.categories, x, len(sums.ratios)) for x in levels])

    main, interaction = sums.ratios[sums.categories].T
    shrink = 1 / (1 + weights * interaction[rows])
    p = weights * shrink
    p1, p2, p3 = by_level(p), by_level(p * p), by_level(p * p * p)
    v = 1 / (1 / main + p1)
    py, left = totals * shrink - p * (v * by_level(totals * shrink))[rows], v / main
    score = by_category(by_level(py) ** 2 - left * p1, by_level(py * py) - p1 + v * p2)
    both = left**2 * p2
    information = by_category((left * p1) ** 2, both, both, p2 - 2 * v * p3 + (v * p2) ** 2)
    return score, information.reshape(-1, 2, 2)
