"""Grouping a log's rows."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sortes.core.arrays import Floats, Ints
from sortes.posteriors.arm_stats import ArmStats

Codes = NDArray[np.integer[Any]]


def are_binary(rewards: Floats) -> bool:
    return bool(((rewards == 0) | (rewards == 1)).all())


def group(keys: Codes) -> tuple[Ints, Ints]:
    """The distinct keys, sorted, and each row's index among them."""
    if keys.max() > 4 * keys.size:
        return np.unique(keys.astype(np.int64, copy=False), return_inverse=True)
    present = np.bincount(keys) > 0
    codes: Any = keys if present.all() else (present.cumsum() - 1)[keys]
    return np.flatnonzero(present), codes


def group_ids(ids: NDArray[np.uint64], experiments: Codes | None = None) -> tuple[Ints, Ints]:
    """The first row of each distinct id in each experiment, and each row's index among those."""
    if experiments is not None and experiments.any():
        # The ids are hashes, so adding a number keeps them distinct.
        ids = ids + (experiments.astype(np.uint64) << np.uint64(32))
    rows = pl.LazyFrame({"id": ids}).with_row_index()
    firsts = rows.select(pl.min("index").over("id")).collect().to_series().to_numpy()
    is_first = firsts == np.arange(firsts.size, dtype=firsts.dtype)
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[firsts]


def sums(groups: Codes, values: Any, size: int = 0) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def design_effect(terms: Floats, units: Ints | None) -> float:
    """How many times the variance of a mean grows because one user's rows are alike (Kish 1965)."""
    if units is None:
        return 1.0
    centred = terms - terms.mean()
    return max(float((sums(units, centred) ** 2).sum() / ((centred**2).sum() or 1)), 1.0)


def take(stats: ArmStats, indices: Any) -> ArmStats:
    """Some of the entries of `stats`."""
    sums = stats.trials[indices], stats.totals[indices], stats.sum_sq_dev[indices]
    return ArmStats(*sums, stats.extremes)
