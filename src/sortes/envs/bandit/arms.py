"""The state of a stationary bandit: each arm's mean, and the distribution of rewards around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng

FIXED, UNIFORM, NORMAL = range(3)
# For means and noise: far enough below the largest reward that no draw comes near it.
LARGEST_SETTING = 1e50

ArmCount = Annotated[int, Range(1, checks.MAX_ARMS)]


class RewardDistribution(Protocol):
    def draw(self, mean: float, rng: Rng) -> float: ...


@compiled
class Arms(NamedTuple):
    """The means are fixed, or new in each run from U[0, 1] or N(0, 1)."""

    reward_distribution: Any
    means: Floats
    best: Floats
    prior: int

    @classmethod
    def create(cls, rewards: RewardDistribution, means: ArrayLike, prior: int = FIXED) -> Self:
        """Under a prior, only the number of `means` matters."""
        return cls(rewards, np.array(means, np.float64), np.zeros(1), prior)

    def reset(self, rng: Rng) -> None:
        self.best[0] = -np.inf
        for arm in range(self.means.size):
            if self.prior != FIXED:
                self.means[arm] = rng.uniform() if self.prior == UNIFORM else rng.normal()
            self.best[0] = max(self.best[0], self.means[arm])

    def mean(self, arm: int) -> float:
        return float(self.means[arm])

    def best_mean(self) -> float:
        return float(self.best[0])

    def step(self, arm: int, rng: Rng) -> float:
        return float(self.reward_distribution.draw(self.means[arm], rng))

    # Fast-forward calls these where the distribution has them.

    def reward_sums(self, arm: int, trials: int, rng: Rng) -> Any:
        return self.reward_distribution.reward_sums(self.means[arm], trials, rng)

    def reward_total(self, arm: int, trials: int, rng: Rng) -> Any:
        return self.reward_distribution.reward_total(self.means[arm], trials, rng)

    def reward_spread(self, arm: int) -> Any:
        return self.reward_distribution.reward_spread(self.means[arm])


@dataclass(frozen=True)
class GivenMeans(Environment):
    """A bandit with an arm for each of its `means`, whose range a subclass declares."""

    means: Sequence[float]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_arms(len(self.means))


def check_arms(arms: int) -> int:
    return checks.integer("the number of arms", arms, 1, checks.MAX_ARMS)


def gaps_of(means: Sequence[float]) -> tuple[Floats, Floats]:
    """The means below the best one, and how far below they are."""
    values = np.array(means)
    worse = values[values < values.max()]
    return worse, values.max() - worse
