"""How a saved contextual bandit holds its learned arrays, and what such arrays can be."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, short_repr
from sortes.interfaces.contextual import LARGEST_FEATURE

_MEMBERS = "linear_", "logistic_", "kernel_"
_VAST, _LARGE = 1e150, 1e30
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
    "merge_costs": (-1, 1e300),
    "merged_scatter": (0, 1e300),
    "metric_bends": (0, 1e60),
    "metric_factors": (0, _LARGE),
    "metric_relevance": (0, _VAST),
    "amplitudes": (1e-6, _LARGE),
    "prior_mean": (-_LARGE, _LARGE),
}
# These are averages of a column's values, or 0.
_AVERAGES = "column_means", "column_centres", "means", "cluster_means", "metric_centres"


def write_learned(learned: Mapping[str, Floats]) -> dict[str, Any]:
    return {name: _write_array(array) for name, array in learned.items()}


def read_learned(saved: Mapping[str, Any]) -> dict[str, Floats]:
    """The arrays, if rounds could have left them so. Version 1 has nested lists throughout."""
    learned = {name: _read_array(name, values) for name, values in saved.items()}
    updates = checks.integer("updates", learned["updates"].item())
    if learned["trials"].sum() > updates:
        raise InputError("there are more trials than updates")
    for prefix in ("", *_MEMBERS):
        own = {name.removeprefix(prefix): array for name, array in learned.items()}
        if f"{prefix}clock" in learned:
            with np.errstate(over="ignore", invalid="ignore"):
                _check_posterior(prefix, own, updates)
    return learned


def _write_array(array: Floats) -> Any:
    """Matrices are packed, since spelling out their digits would take most of the time."""
    if array.ndim == 1:
        return array.tolist()
    packed = base64.b64encode(array.astype("<f8").tobytes()).decode()
    return {"shape": list(array.shape), "float64": packed}


def _read_array(name: str, values: Any) -> Floats:
    if isinstance(values, dict):
        packed = base64.b64decode(values["float64"], validate=True)
        values = np.frombuffer(packed, "<f8").reshape(values["shape"])
    array = checks.floats(short_repr(name), values)
    kind = name.partition("_")[2] if name.startswith(_MEMBERS) else name
    low, high = _RANGES.get(kind, (-1e300, 1e300))
    if not ((low <= array) & (array <= high)).all():
        raise InputError(f"{short_repr(name)} must hold numbers from {low:g} to {high:g}")
    return array


def _check_posterior(prefix: str, own: Mapping[str, Floats], updates: int) -> None:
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
        fits["products"] = _are_products(own["products"], most)
    else:
        fits["merged_scatter"] = own["merged_scatter"][0] <= updates * variances[0]
    for name, fit in fits.items():
        if not fit.all():
            raise InputError(f"{prefix}{name} does not agree with the other arrays")


def _are_products(products: Floats, most: Floats) -> Any:
    """Whether each matrix is positive semi-definite, with a diagonal of at most `most`."""
    squares = np.diagonal(products, axis1=1, axis2=2)
    lengths = np.sqrt(squares + 1e-300)
    correlations = products / lengths[:, :, None] / lengths[:, None, :]
    try:
        factors = np.linalg.cholesky(correlations + 1e-6 * np.eye(squares.shape[1]))
    except np.linalg.LinAlgError:
        return np.False_
    symmetric = np.allclose(correlations, correlations.mT, atol=1e-6)
    return (squares <= most + 1e-300) & symmetric & np.isfinite(factors).all()
