"""Forgetting: the weight of each reward halves every `half_life` rounds."""

from typing import Annotated, Any, NamedTuple, Protocol, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.checks import MAX_COUNT
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.bandit import BanditAgent
from sortes.interfaces.capabilities import KeepsStats, Scores
from sortes.numerics.random.rng import Rng
from sortes.posteriors.arm_stats import ArmStats, discount

_HALF_LIVES = Range(1, MAX_COUNT)
HalfLife = Annotated[float | None, _HALF_LIVES]

# Discounting touches every arm, so it is done in steps, each of about 2%.
_STEPS_PER_HALF_LIFE = 32


class Refittable(BanditAgent, Scores, KeepsStats, Protocol):
    """An agent that can be rebuilt from its `ArmStats`."""


@compiled
class Forgetting(NamedTuple):
    agent: Refittable
    undiscounted_rounds: Floats
    half_life: float

    @classmethod
    def create(cls, agent: Refittable, half_life: float) -> Self:
        return cls(agent, np.zeros(1), half_life)

    def act(self, rng: Rng) -> int:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        if self.undiscounted_rounds[0] * _STEPS_PER_HALF_LIFE >= self.half_life:
            discount(self.arm_stats(), 0.5 ** (self.undiscounted_rounds[0] / self.half_life))
            self.agent.refit()
            self.undiscounted_rounds[0] = 0
        self.agent.update(arm, reward, rng)
        self.undiscounted_rounds[0] += 1

    def scores(self, rng: Rng) -> Floats:
        return self.agent.scores(rng)

    def arm_stats(self) -> ArmStats:
        return self.agent.arm_stats()


def check_half_life(half_life: Any) -> float | None:
    return None if half_life is None else _HALF_LIVES.check("half_life", half_life, float)
