"""Grouping rows, and the count, mean and spread of the rewards in each group."""

from typing import Any, NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints


class Moments(NamedTuple):
    trials: Floats
    totals: Floats
    squares: Floats
    """The sum of squared deviations from the mean."""

    @property
    def means(self) -> Floats:
        """Zero where there are no trials."""
        return self.totals / np.maximum(self.trials, 1e-300)

    def pooled(self, groups: Ints) -> "Moments":
        trials, totals = sums(groups, self.trials), sums(groups, self.totals)
        between = self.trials * (self.means - (totals / np.maximum(trials, 1e-300))[groups]) ** 2
        return Moments(trials, totals, sums(groups, self.squares + between))

    def at(self, places: Any) -> "Moments":
        return Moments(*(column[places] for column in self))


def are_binary(rewards: Floats) -> bool:
    return bool(((rewards == 0) | (rewards == 1)).all())


def group(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, sorted, and each row's place among them."""
    if keys.max() > 4 * keys.size:
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0
    return np.flatnonzero(present), keys if present.all() else (present.cumsum() - 1)[keys]


def sums(groups: Ints, values: Any, size: int = 0) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)
