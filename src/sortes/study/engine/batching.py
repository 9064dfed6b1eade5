"""Wrappers that keep an agent's feedback from it until a batch of rounds is complete."""

from typing import NamedTuple, Self

import numpy as np

from sortes.agents.bandit.common.thompson_sampling import Sampling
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


@compiled
class Summed(NamedTuple):
    """For a posterior that needs only sums: a batch's pulls and rewards, by arm."""

    agent: Sampling
    batch: int
    pulls: Ints
    totals: Floats
    held_arms: Ints
    held_count: Ints
    filled: Ints

    @classmethod
    def around(cls, agent: Sampling, batch: int) -> Self:
        arms = agent.draws.size
        pulls, held_arms, held_count, filled = (np.zeros(n, np.int64) for n in (arms, arms, 1, 1))
        return cls(agent, batch, pulls, np.zeros(arms), held_arms, held_count, filled)

    def act(self, rng: Rng) -> int:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        if self.batch == 1:
            self.agent.update(arm, reward, rng)
        else:
            self.add(arm, 1, reward)

    def add(self, arm: int, pulls: int, total: float) -> int:
        """Take rounds that end in this batch, or at the end of some batch.

        Returns how many arms, listed first in `held_arms`, have just had their feedback.
        """
        if self.pulls[arm] == 0:
            self.held_arms[self.held_count[0]] = arm
            self.held_count[0] += 1
        self.pulls[arm] += pulls
        self.totals[arm] += total
        self.filled[0] += pulls
        if self.filled[0] < self.batch:
            return 0
        delivered = int(self.held_count[0])
        for i in range(delivered):
            held = self.held_arms[i]
            posterior = self.agent.posterior
            posterior.observe(held, float(self.pulls[held]), self.totals[held])
            self.pulls[held], self.totals[held] = 0, 0.0
        self.held_count[0] = self.filled[0] = 0
        return delivered
