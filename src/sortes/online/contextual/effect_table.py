"""Random effects of the levels of categories: their sums, posteriors and empirical Bayes priors.

Each effect has the prior N(0, ρσ²), where σ² is the variance of the noise. Each feature's ρ is
fitted by MacKay's (1992) fixed point, so that a category that tells nothing costs next to nothing.
"""

import logging
import math
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.core.labels import Label, Labels, from_json, to_json
from sortes.online.contextual.packing import pack, unpack

MAX_EFFECTS = 2**24

# ρ starts here, and the guess counts as this many effects that are known.
_FIRST_RATIO, _FIRST_RATIO_WEIGHT = 0.25, 2.0
_MIN_RATIO, _MAX_RATIO = 1e-4, 1e4
_FIT_ROUNDS = 4
_log = logging.getLogger(__name__)


class EffectTable:
    """For each level, by arm or for all arms: the weight of its trials, and their residuals."""

    def __init__(self, width: int, half_life: float) -> None:
        self.rows: dict[tuple[Label, str], int] = {}
        self.features: dict[Label, int] = {}
        self._half_life, self._is_full = half_life, False
        self._ratios, self._feature_of = np.zeros(0), np.zeros(0, np.int64)
        self._sums, self._times = np.zeros((0, 2, width)), np.zeros(0)

    def add(self, name: Label, level: str) -> int | None:
        """The level's row, made if it is new. None if the table is full."""
        row = self.rows.get((name, level))
        if row is not None:
            return row
        row, width = len(self.rows), self._sums.shape[2]
        if (row + 1) * width > MAX_EFFECTS:
            if not self._is_full:
                _log.warning("No more levels can be kept: new ones of %r are not learned.", name)
            self._is_full = True
            return None
        if row == self._times.size:
            self._sums = np.pad(self._sums, ((0, row + 8), (0, 0), (0, 0)))
            self._times = np.pad(self._times, (0, row + 8))
            self._feature_of = np.pad(self._feature_of, (0, row + 8))
        if name not in self.features:
            self.features[name] = len(self.features)
            self._ratios = np.append(self._ratios, _FIRST_RATIO)
        self.rows[name, level], self._feature_of[row] = row, self.features[name]
        return row

    def posterior(self, rows: Any, now: int) -> tuple[Floats, Floats, Floats]:
        """The effects' means, their variances in units of σ², and the weights of their trials."""
        sums = self._sums[rows]
        if self._half_life < math.inf:
            sums = sums * (0.5 ** ((now - self._times[rows]) / self._half_life))[:, None, None]
        variances = 1 / (sums[:, 0] + 1 / self._ratios[self._feature_of[rows], None])
        return sums[:, 1] * variances, variances, sums[:, 0]

    def effect(self, row: int, column: int, now: int) -> tuple[float, float]:
        """One mean and variance. It brings the row's forgetting up to date."""
        if self._half_life < math.inf:
            self._sums[row] *= 0.5 ** ((now - self._times[row]) / self._half_life)
            self._times[row] = now
        weight, total = self._sums[row, :, column].tolist()
        variance = 1 / (weight + 1 / self._ratios.item(self._feature_of.item(row)))
        return total * variance, variance

    def record(self, row: int, column: int, weight: float, total: float) -> None:
        self._sums[row, 0, column] += weight
        self._sums[row, 1, column] += total

    def fit_ratios(self, noise: float, now: int) -> None:
        rows, size = np.arange(len(self.rows)), self._ratios.size
        for _ in range(_FIT_ROUNDS if size and noise > 0 else 0):
            means, variances, weights = self.posterior(rows, now)
            squares: Any = np.bincount(self._feature_of[rows], (means**2).sum(axis=1), size)
            known = np.bincount(self._feature_of[rows], (weights * variances).sum(axis=1), size)
            squares = np.minimum(squares, known * noise * _MAX_RATIO) / noise
            ratios = (squares + _FIRST_RATIO * _FIRST_RATIO_WEIGHT) / (known + _FIRST_RATIO_WEIGHT)
            self._ratios = ratios.clip(_MIN_RATIO, _MAX_RATIO)

    def change_arms(self, kept: Bools, arms: int) -> None:
        self._sums = np.pad(self._sums[:, :, kept], ((0, 0), (0, 0), (0, arms - int(kept.sum()))))

    def saved_numbers(self) -> int:
        return self._sums[: len(self.rows)].size + 2 * len(self.rows)

    def to_dict(self) -> dict[str, Any]:
        rows = len(self.rows)
        return {
            "levels": to_json(tuple(self.rows)),
            "sums": pack(self._sums[:rows]),
            "times": pack(self._times[:rows]),
            "ratios": self._ratios.tolist(),
        }

    def read(self, saved: dict[str, Any], now: int) -> None:
        for name, level in checks.listed("levels", saved["levels"], MAX_EFFECTS):
            self.add(*read_level(name, level))
        rows = len(saved["levels"])
        sums = unpack("sums", saved["sums"], (rows, *self._sums.shape[1:]), -1e250, 1e250)
        if len(self.rows) != rows or (sums[:, 0] < 0).any():
            raise InputError("the effects of the levels do not agree with each other")
        self._sums[:rows], self._times[:rows] = (
            sums,
            unpack("times", saved["times"], (rows,), 0, now),
        )
        self._ratios = unpack("ratios", saved["ratios"], self._ratios.shape, _MIN_RATIO, _MAX_RATIO)


def read_level(name: Any, level: Any) -> tuple[Label, str]:
    if not isinstance(level, str):
        raise InputError("a level must be text")
    return name if type(name) is str else Labels("feature", [from_json(name)]).names[0], level
