"""The world of every stationary bandit: arms with means, and a law for the noise around them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng

FIXED, UNIFORM, NORMAL = range(3)
# For means and noise: far enough below the largest reward that no draw comes near it.
LARGEST_SETTING = 1e50


class Payout(Protocol):
    def draw(self, mean: float, rng: Rng) -> float: ...


@compiled
class Arms(NamedTuple):
    """The means are fixed, or new in each run from U[0, 1] or N(0, 1)."""

    payout: Payout
    means: Floats
    best: Floats
    law: int

    @classmethod
    def fixed(cls, payout: Payout, means: Sequence[float]) -> Self:
        return cls(payout, np.array(means, np.float64), np.zeros(1), FIXED)

    @classmethod
    def random(cls, payout: Payout, arms: int, law: int) -> Self:
        return cls(payout, np.zeros(arms), np.zeros(1), law)

    def reset(self, rng: Rng) -> None:
        self.best[0] = -np.inf
        for arm in range(self.means.size):
            if self.law != FIXED:
                self.means[arm] = rng.uniform() if self.law == UNIFORM else rng.normal()
            self.best[0] = max(self.best[0], self.means[arm])

    def mean(self, arm: int) -> float:
        return float(self.means[arm])

    def best_mean(self) -> float:
        return float(self.best[0])

    def step(self, arm: int, rng: Rng) -> float:
        return self.payout.draw(self.means[arm], rng)


def check_means(means: Sequence[float], low: float, high: float) -> tuple[float, ...]:
    values = checks.numbers("means", means, low, high)
    if values.size > checks.MAX_ARMS:
        raise InputError(f"a bandit has at most {checks.MAX_ARMS:,} arms, not {values.size:,}")
    return tuple(values.tolist())


def check_arms(arms: int) -> int:
    return checks.integer("arms", arms, 1, checks.MAX_ARMS)


def gaps_of(means: Sequence[float]) -> tuple[Floats, Floats]:
    """The means below the best one, and how far below they are."""
    values = np.array(means)
    worse = values[values < values.max()]
    return worse, values.max() - worse
