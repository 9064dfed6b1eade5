"""Wrappers that keep an agent's feedback from it until a batch of rounds is complete."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditAgent
from sortes.numerics.random.rng import Rng


@compiled
class Queued(NamedTuple):
    """For any agent: a batch's rounds, replayed in order."""

    agent: BanditAgent
    arms: Ints
    rewards: Floats
    filled: Ints

    @classmethod
    def around(cls, agent: BanditAgent, batch: int) -> Self:
        return cls(agent, np.zeros(batch, np.int64), np.zeros(batch), np.zeros(1, np.int64))

    def act(self, rng: Rng) -> int:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.arms[self.filled[0]], self.rewards[self.filled[0]] = arm, reward
        self.filled[0] += 1
        if self.filled[0] == self.arms.size:
            self.filled[0] = 0
            for i in range(self.arms.size):
                self.agent.update(self.arms[i], self.rewards[i], rng)
