"""Epochs, through each of which a learner keeps one policy."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled


@compiled
class Doubling(NamedTuple):
    """An epoch ends when some pair's count has doubled, or its first visit is made."""

    limits: Floats
    ended: Bools

    @classmethod
    def of(cls, pairs: int) -> Self:
        return cls(np.zeros(pairs), np.ones(1, np.bool_))

    def over(self) -> bool:
        """True before the first epoch, too."""
        return bool(self.ended[0])

    def begin(self, visits: Floats) -> None:
        for pair in range(visits.size):
            self.limits[pair] = max(2 * visits[pair], 1.0)
        self.ended[0] = False

    def doubled(self, pair: int, visits: Floats) -> bool:
        return bool(visits[pair] >= self.limits[pair])

    def update(self, pair: int, visits: Floats) -> None:
        """Call once the step from `pair` has been counted."""
        if self.doubled(pair, visits):
            self.ended[0] = True


@compiled
class Lengthening(NamedTuple):
    """An epoch ends once it outlasts the one before, or some pair's count has more than doubled."""

    limits: Floats
    length: Ints
    longest: Ints

    @classmethod
    def of(cls, pairs: int) -> Self:
        return cls(np.zeros(pairs), np.ones(1, np.int64), np.zeros(1, np.int64))

    def over(self) -> bool:
        return bool(self.length[0] >= self.longest[0])

    def begin(self, visits: Floats) -> None:
        for pair in range(visits.size):
            self.limits[pair] = 2 * visits[pair]
        self.longest[0], self.length[0] = self.length[0] + 1, 0

    def update(self, pair: int, visits: Floats) -> None:
        self.length[0] += 1
        if visits[pair] > self.limits[pair]:
            self.longest[0] = 0


@compiled
class Episodes(NamedTuple):
    """An epoch is one episode."""

    horizon: int
    left: Ints

    @classmethod
    def of(cls, horizon: int) -> Self:
        return cls(horizon, np.zeros(1, np.int64))

    def over(self) -> bool:
        return bool(self.left[0] <= 0)

    def begin(self, visits: Floats) -> None:
        self.left[0] = self.horizon

    def update(self, pair: int, visits: Floats) -> None:
        self.left[0] -= 1


Epochs = Doubling | Lengthening | Episodes
