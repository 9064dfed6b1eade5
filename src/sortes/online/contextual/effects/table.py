"""The levels that have effects: their rows, their categories' priors, and their saved form."""

import logging
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools
from sortes.core.errors import InputError
from sortes.core.labels import Label, Labels, from_json, to_json
from sortes.online.contextual.effects.hyperparameters import EffectHyperparameters
from sortes.online.contextual.effects.posterior import EffectSums
from sortes.online.contextual.effects.ratios import MAX_RATIO, MIN_RATIO
from sortes.online.contextual.packing import pack, unpack

MAX_EFFECTS = 2**24

_log = logging.getLogger(__name__)


class EffectTable:
    """`sums` is replaced whenever it has to grow."""

    def __init__(self, width: int, half_life: float, tuned: EffectHyperparameters) -> None:
        self.rows: dict[tuple[Label, str], int] = {}
        self.categories: dict[Label, int] = {}
        self._tuned, self._is_full = tuned, False
        weights, totals = np.zeros((0, width)), np.zeros((0, width))
        times, categories = np.zeros(0), np.zeros(0, np.int64)
        self.sums = EffectSums(weights, totals, times, categories, np.zeros((0, 2)), half_life)

    def add(self, name: Label, level: str) -> int | None:
        """The level's row, made if it is new. None if the table is full."""
        row = self.rows.get((name, level))
        if row is not None:
            return row
        row, sums = len(self.rows), self.sums
        if (row + 1) * sums.weights.shape[1] > MAX_EFFECTS:
            if not self._is_full:
                _log.warning("No more levels can be kept: new ones of %r are not learned.", name)
            self._is_full = True
            return None
        if row == sums.times.size:
            more = 0, row + 64
            sums = sums._replace(
                weights=np.pad(sums.weights, (more, (0, 0))),
                totals=np.pad(sums.totals, (more, (0, 0))),
                times=np.pad(sums.times, more),
                categories=np.pad(sums.categories, more),
            )
        if name not in self.categories:
            self.categories[name] = len(self.categories)
            sums = sums._replace(ratios=np.vstack([sums.ratios, [self._tuned.first_ratio] * 2]))
        self.sums, self.rows[name, level], sums.categories[row] = sums, row, self.categories[name]
        return row

    def change_arms(self, kept: Bools, arms: int) -> None:
        weights, totals = np.zeros((2, self.sums.times.size, arms))
        weights[:, : kept.sum()] = self.sums.weights[:, kept]
        totals[:, : kept.sum()] = self.sums.totals[:, kept]
        self.sums = self.sums._replace(weights=weights, totals=totals)

    def saved_numbers(self) -> int:
        return 2 * (self.sums.weights[: len(self.rows)].size + len(self.rows))

    def to_dict(self) -> dict[str, Any]:
        sums, rows = self.sums, len(self.rows)
        return {
            "levels": to_json(tuple(self.rows)),
            "sums": pack(np.stack([sums.weights[:rows], sums.totals[:rows]], axis=1)),
            "times": pack(sums.times[:rows]),
            "ratios": sums.ratios.tolist(),
        }

    def read(self, saved: dict[str, Any], now: int) -> None:
        for name, level in checks.listed("levels", saved["levels"], MAX_EFFECTS):
            self.add(*read_level(name, level))
        sums, rows = self.sums, len(saved["levels"])
        both = unpack("sums", saved["sums"], (rows, 2, sums.weights.shape[1]), -1e250, 1e250)
        if len(self.rows) != rows or (both[:, 0] < 0).any():
            raise InputError("the effects of the levels do not agree with each other")
        sums.weights[:rows], sums.totals[:rows] = both[:, 0], both[:, 1]
        sums.times[:rows] = unpack("times", saved["times"], (rows,), 0, now)
        shape = sums.ratios.shape
        sums.ratios[:] = unpack("ratios", saved["ratios"], shape, MIN_RATIO, MAX_RATIO)


def read_level(name: Any, level: Any) -> tuple[Label, str]:
    if not isinstance(level, str):
        raise InputError("a level must be text")
    return name if type(name) is str else Labels("feature", [from_json(name)]).names[0], level
