"""How a saved contextual bandit holds its learned arrays, and what such arrays can be."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.interfaces.contextual import LARGEST_FEATURE
from sortes.online.contextual.packing import pack, unpack

_MEMBERS = "linear_", "logistic_", "kernel_"
_VAST, _REWARDS, _LARGE = 1e150, 1e120, 1e30
_RANGES = {
    "trials": (0, checks.MAX_COUNT),
    "updates": (0, checks.MAX_COUNT),
    "recent_contexts": (-LARGEST_FEATURE, LARGEST_FEATURE),
    "errors": (0, 1e300),
    "prize": (-1, _VAST),
    "clock": (0, checks.MAX_COUNT),
    "column_lows": (-_VAST, _VAST),
    "column_highs": (-_VAST, _VAST),
    "column_squares": (0, 1e300),
    "column_factors": (0, 1e60),
    "column_fitted_variances": (0, 1e300),
    "weights": (0, checks.MAX_COUNT),
    "prior_slopes": (-_LARGE, _LARGE),
    "prior_variances": (1e-200, 1e100),
    "noise_variance": (1 / _LARGE, _VAST),
    "cluster_weights": (0, checks.MAX_COUNT),
    "cluster_limits": (2, checks.MAX_COUNT),
    "merge_costs": (-1, 1e300),
    "merged_scatter": (0, 1e300),
    "metric_bends": (0, 1e60),
    "metric_factors": (0, _LARGE),
    "metric_relevance": (0, _VAST),
    "amplitudes": (1e-6, _LARGE),
    "prior_mean": (-_LARGE, _LARGE),
    "cluster_positions": (-_VAST, _VAST),
    "fitted_weights": (0, checks.MAX_COUNT),
    "whitened": (-_VAST, _VAST),
    "coefficients": (-_VAST, _VAST),
    "paused": (0, 1),
    "cov_sqrt": (-_VAST, _VAST),
    "score_widths": (1, _VAST),
    "trend_level": (-_REWARDS, _REWARDS),
}
# Files before version 3 lack these, and their models are fitted anew.
_SINCE_VERSION_3 = {
    "cluster_limits",
    "cluster_positions",
    "fitted_weights",
    "whitened",
    "coefficients",
    "merges_left",
    "paused",
    "cov_sqrt",
    "score_widths",
    "trend_level",
    "trend_sums",
}
# Sums of products of more columns than this are saved as their Cholesky factors.
_MAX_PLAIN_COLUMNS = 64
# These are averages of a column's values, or 0.
_AVERAGES = "column_means", "column_centres", "means", "cluster_means", "metric_centres"


def write_learned(learned: Mapping[str, Floats]) -> dict[str, Any]:
    return {name: _write_array(name, array) for name, array in learned.items()}


def count_saved(learned: Mapping[str, Floats], updates: int) -> int:
    """About the most numbers that `write_learned` gives. It is quick, since it reads none."""
    total = 0
    for name, array in learned.items():
        size = array.size // 2 if _is_factored(name, array.shape) else array.size
        # An update adds at most one row to one of a stack of matrices.
        total += min(size, (updates + 1) * max(array.shape)) if array.ndim == 3 else size
    return total


def read_learned(saved: Mapping[str, Any], learned: Mapping[str, Floats], version: int) -> None:
    """Fill a new state's `learned` arrays, and check that rounds could have left them so."""
    for name, array in learned.items():
        if version >= 3 or _kind(name) not in _SINCE_VERSION_3:
            _read_array(name, saved[name], array)
    updates = checks.integer("updates", learned["updates"].item())
    if learned["trials"].sum() > updates:
        raise InputError("there are more trials than updates")
    size, *errors, variance = learned.get("trend_sums", np.zeros(3))
    if not (0 <= size <= updates and variance >= 0 and max(map(abs, errors)) <= _REWARDS):
        raise InputError("trend_sums does not agree with the other arrays")
    for prefix in ("", *_MEMBERS):
        own = {name.removeprefix(prefix): array for name, array in learned.items()}
        if f"{prefix}clock" in learned:
            with np.errstate(over="ignore", invalid="ignore"):
                factored = _has_factors(saved.get(f"{prefix}products"))
                _check_posterior(prefix, own, updates, factored)


def _kind(name: str) -> str:
    return name.partition("_")[2] if name.startswith(_MEMBERS) else name


def _is_factored(name: str, shape: tuple[int, ...]) -> bool:
    return _kind(name) == "products" and shape[-1] > _MAX_PLAIN_COLUMNS


def _has_factors(saved: Any) -> bool:
    return isinstance(saved, dict) and saved.keys() == {"factors"}


def _write_array(name: str, array: Floats) -> Any:
    if _is_factored(name, array.shape):
        return {"factors": [pack(_factor(matrix)) for matrix in array]}
    return array.astype(np.float64).tolist() if array.ndim == 1 else pack(array)


def _read_array(name: str, saved: Any, out: Floats) -> None:
    if not (_has_factors(saved) and _is_factored(name, out.shape)):
        out[...] = unpack(name, saved, out.shape, *_RANGES.get(_kind(name), (-1e300, 1e300)))
        return
    for matrix, packed in zip(out, saved["factors"], strict=True):
        rank = checks.integer("a factor's rank", packed["shape"][0], 0, len(matrix))
        factor = unpack(name, packed, (rank, len(matrix)), -1e140, 1e140)
        np.matmul(factor.T, factor, out=matrix)


def _factor(products: Floats) -> Floats:
    """F with F′F = `products`, and no more rows than the rounds that were summed."""
    from scipy.linalg.lapack import dpstrf

    lengths = np.sqrt(products.diagonal())
    used = np.flatnonzero(lengths)
    if not used.size:
        return np.zeros((0, lengths.size))
    # As correlations, so that a column in small units is not taken for rounding.
    correlations = products[np.ix_(used, used)] / lengths[used] / lengths[used, None]
    triangle, pivots, rank, _ = dpstrf(correlations, tol=1e-13)
    factor = np.zeros((rank, lengths.size))
    factor[:, used[pivots - 1]] = np.triu(triangle[:rank])
    scaled: Floats = factor * lengths
    return scaled


def _check_posterior(prefix: str, own: Mapping[str, Floats], updates: int, factored: bool) -> None:
    """Sums and scales must suit the range of each column. The margins are for rounding."""
    lows, highs, factors = own["column_lows"], own["column_highs"], own["column_factors"]
    margin = 1e-3 * np.maximum(np.abs(lows), np.abs(highs)) + 1e-150
    variances, weight = (highs - lows + margin) ** 2, own["clock"][1]
    scaled = factors**2 * own["column_fitted_variances"]
    fits = {
        "clock": own["clock"] <= updates,
        "column_lows": lows <= highs,
        "column_squares": own["column_squares"] <= weight * variances,
        "column_fitted_variances": own["column_fitted_variances"] <= variances,
        "column_factors": ((scaled < 2) | (factors == 1)) & (factors[0] > 1 / _VAST),
    }
    low, high = np.minimum(lows, 0) - margin, np.maximum(highs, 0) + margin
    for name in own.keys() & _AVERAGES:
        fits[name] = (low <= own[name]) & (own[name] <= high)
    if "products" in own:
        # Forgetting can take a weight to 0 before its products.
        most = (own["weights"][:, None] + 1e-300) * variances
        fits["products"] = own["products"].diagonal(axis1=1, axis2=2) <= most + 1e-300
        if not factored:
            fits["products"] &= all(map(_is_semi_definite, own["products"]))
    else:
        fits["merged_scatter"] = own["merged_scatter"][0] <= updates * variances[0]
    for name, fit in fits.items():
        if not fit.all():
            raise InputError(f"{prefix}{name} does not agree with the other arrays")


def _is_semi_definite(products: Floats) -> bool:
    squares = products.diagonal()
    lengths = np.sqrt(squares + 1e-300)
    correlations = products / lengths[:, None] / lengths
    try:
        factor = np.linalg.cholesky(correlations + 1e-6 * np.eye(squares.size))
    except np.linalg.LinAlgError:
        return False
    symmetric = np.abs(correlations - correlations.T).max() < 1e-5
    return bool(symmetric and np.isfinite(factor).all())
