"""The reward model of the doubly robust estimate: ridge regression, fitted on the other folds."""

from collections.abc import Iterator

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.logs.common.decisions import FOLDS
from sortes.logs.common.features import require_memory
from sortes.logs.common.grouping import sums

# Small products stay in the cache, and on one thread: on a busy machine, BLAS's threads wait for
# each other fifty times as long as they work.
_PRODUCTS_PER_BLOCK, _BLOCK_ROWS_RANGE = 1 << 18, (16, 4096)


def cross_fit(
    features: Floats, arms: Ints, rewards: Floats, probs: Floats, groups: Ints, folds: Ints
) -> tuple[Floats, Floats]:
    """Each row's residual, and its predicted reward for arms drawn by probs[groups[row]]."""
    count, width = probs.shape[1], features.shape[1]
    require_memory(FOLDS * count * (width + 1) ** 2, "a model of these features for each arm")
    cells, centre = arms * FOLDS + folds, rewards.mean()
    fits = _fit(*_normal_equations(features, rewards - centre, cells, count))
    levels, slopes = fits[..., 0] + centre, fits[..., 1:]

    fitted, expected = levels.take(cells), (probs @ levels).take(groups * FOLDS + folds)
    for fold in range(FOLDS if width else 0):
        mixed = probs @ slopes[:, fold]
        for held in _pieces(np.flatnonzero(folds == fold), width):
            inputs = features.take(held, axis=0)
            fitted[held] += np.einsum("ij,ij->i", inputs, slopes[:, fold].take(arms[held], axis=0))
            expected[held] += np.einsum("ij,ij->i", inputs, mixed.take(groups[held], axis=0))
    return np.subtract(rewards, fitted, out=fitted), expected


def _normal_equations(
    features: Floats, targets: Floats, cells: Ints, arms: int
) -> tuple[Floats, Floats]:
    """Their two sides, for each arm and fold. The first unknown is the intercept."""
    count, width = arms * FOLDS, features.shape[1] + 1
    grams, moments = np.zeros((count, width, width)), np.zeros((count, width))
    sizes = np.bincount(cells, minlength=count)
    grams[:, 0, 0], moments[:, 0] = sizes, sums(cells, targets, count)
    if width > 1:
        order = np.argsort(cells.astype(np.min_scalar_type(count)), kind="stable")
        for cell, members in enumerate(np.split(order, sizes.cumsum()[:-1])):
            for piece in _pieces(members, width):
                inputs = features.take(piece, axis=0)
                sides = np.column_stack([targets[piece], np.ones(piece.size), inputs]).T @ inputs
                moments[cell, 1:] += sides[0]
                grams[cell, :, 1:] += sides[1:]
        grams[:, 1:, 0] = grams[:, 0, 1:]
    return grams.reshape(arms, FOLDS, width, width), moments.reshape(arms, FOLDS, width, 1)


def _fit(grams: Floats, moments: Floats) -> Floats:
    """The coefficients of each arm in each fold, from the other folds."""
    width = grams.shape[-1]
    ridge = np.diag([1.0] + [10.0 + width] * (width - 1))
    grams, moments = (part.sum(axis=1, keepdims=True) - part for part in (grams, moments))
    # Each arm is drawn toward the fit of all arms together.
    common = np.linalg.solve(grams.sum(axis=0) + ridge, moments.sum(axis=0))
    return np.asarray(common + np.linalg.solve(grams + ridge, moments - grams @ common))[..., 0]


def _pieces(rows: Ints, width: int) -> Iterator[Ints]:
    size = int(np.clip(_PRODUCTS_PER_BLOCK // width**2, *_BLOCK_ROWS_RANGE))
    return (rows[start : start + size] for start in range(0, rows.size, size))
