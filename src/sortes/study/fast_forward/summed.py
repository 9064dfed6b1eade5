"""Feedback in batches, for an agent that needs only each batch's sums."""

from typing import NamedTuple, Self

import numpy as np

from sortes.agents.bandit.beta_thompson import BetaThompsonState
from sortes.agents.bandit.gaussian_thompson import GaussianThompsonState
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng

ConjugateState = BetaThompsonState | GaussianThompsonState


@compiled
class Summed(NamedTuple):
    """It holds back a batch's trials and rewards, by arm."""

    agent: ConjugateState
    batch: int
    trials: Ints
    totals: Floats
    held_arms: Ints
    held_count: Ints
    filled: Ints

    @classmethod
    def create(cls, agent: ConjugateState, batch: int) -> Self:
        arms = agent.theta.size
        trials, held_arms, held_count, filled = (np.zeros(n, np.int64) for n in (arms, arms, 1, 1))
        return cls(agent, batch, trials, np.zeros(arms), held_arms, held_count, filled)

    def act(self, rng: Rng) -> int:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        if self.batch == 1:
            self.agent.update(arm, reward, rng)
        else:
            self.add(arm, 1, reward)

    def add(self, arm: int, trials: int, total: float) -> int:
        """Take rounds that end in this batch, or at the end of some batch.

        Returns how many arms, listed first in `held_arms`, have just had their feedback.
        """
        if self.trials[arm] == 0:
            self.held_arms[self.held_count[0]] = arm
            self.held_count[0] += 1
        self.trials[arm] += trials
        self.totals[arm] += total
        self.filled[0] += trials
        if self.filled[0] < self.batch:
            return 0
        delivered = int(self.held_count[0])
        for i in range(delivered):
            held = self.held_arms[i]
            self.agent.observe(held, float(self.trials[held]), self.totals[held])
            self.trials[held], self.totals[held] = 0, 0.0
        self.held_count[0] = self.filled[0] = 0
        return delivered
