"""Forgetting: the weight of each reward halves every `half_life` rounds."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.bandit import ScoringAgent
from sortes.numerics.random.rng import Rng
from sortes.posteriors.arm_stats import ArmStats, discount

# Fading touches every arm, so it is done in steps, each of about 2%.
_STEPS = 32


class Remembering(ScoringAgent, Protocol):
    """An agent that can be rebuilt from its ledger."""

    def memory(self) -> ArmStats: ...
    def refit(self) -> None: ...


@compiled
class Forgetting(NamedTuple):
    agent: Remembering
    unfaded: Floats
    half_life: float

    @classmethod
    def start(cls, agent: Remembering, half_life: float) -> Self:
        return cls(agent, np.zeros(1), half_life)

    def memory(self) -> ArmStats:
        return self.agent.memory()

    def scores(self, rng: Rng) -> Floats:
        return self.agent.scores(rng)

    def act(self, rng: Rng) -> int:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        if self.unfaded[0] * _STEPS >= self.half_life:
            discount(self.memory(), 0.5 ** (self.unfaded[0] / self.half_life))
            self.agent.refit()
            self.unfaded[0] = 0
        self.agent.update(arm, reward, rng)
        self.unfaded[0] += 1


def check_half_life(half_life: Any) -> float | None:
    return None if half_life is None else checks.number("half_life", half_life, 1, checks.MAX_COUNT)
