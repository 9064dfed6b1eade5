"""Grouping a log's rows."""

from typing import Any

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.posteriors.arm_stats import ArmStats


def are_binary(rewards: Floats) -> bool:
    return bool(((rewards == 0) | (rewards == 1)).all())


def group(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, sorted, and each row's index among them."""
    if keys.max() > 4 * keys.size:
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0
    return np.flatnonzero(present), keys if present.all() else (present.cumsum() - 1)[keys]


def sums(groups: Ints, values: Any, size: int = 0) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def take(stats: ArmStats, indices: Any) -> ArmStats:
    """Some of the entries of `stats`."""
    sums = stats.trials[indices], stats.totals[indices], stats.sum_sq_dev[indices]
    return ArmStats(*sums, stats.extremes)
