"""Wrappers that give an agent its rewards late: after a delay, in batches, or both."""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditAgent
from sortes.interfaces.contextual import ContextualAgent, ContextualProblem
from sortes.numerics.random.rng import Rng

MAX_QUEUED_ROUNDS, _MAX_QUEUED_FEATURES = 10**7, 10**8


@compiled
class RoundQueue(NamedTuple):
    """A ring of the last delay + batch rounds. Once it is full, the oldest batch is due."""

    arms: Ints
    rewards: Floats
    batch: int
    first: Ints
    length: Ints

    @classmethod
    def create(cls, batch: int, delay: int) -> Self:
        if (capacity := batch + delay) > MAX_QUEUED_ROUNDS:
            raise InputError(f"batch and delay may hold back at most {MAX_QUEUED_ROUNDS:,} rounds")
        first, length = np.zeros(1, np.int64), np.zeros(1, np.int64)
        return cls(np.zeros(capacity, np.int64), np.zeros(capacity), batch, first, length)

    def push(self, arm: int, reward: float) -> int:
        """Returns the round's index in the ring."""
        index = self.first[0] + self.length[0]
        index -= self.arms.size if index >= self.arms.size else 0
        self.arms[index], self.rewards[index] = arm, reward
        self.length[0] += 1
        return int(index)

    def due(self) -> int:
        return self.batch if self.length[0] == self.arms.size else 0

    def pop(self) -> int:
        """The oldest round's index in the ring."""
        index = self.first[0]
        self.first[0] = index + 1 if index + 1 < self.arms.size else 0
        self.length[0] -= 1
        return int(index)


@compiled
class Queued(NamedTuple):
    agent: BanditAgent
    queue: RoundQueue

    def act(self, rng: Rng) -> int:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.queue.push(arm, reward)
        for _ in range(self.queue.due()):
            index = self.queue.pop()
            self.agent.update(int(self.queue.arms[index]), float(self.queue.rewards[index]), rng)


@compiled
class QueuedWithContexts(NamedTuple):
    agent: ContextualAgent
    queue: RoundQueue
    contexts: Floats

    def act(self, context: Floats, rng: Rng) -> int:
        return self.agent.act(context, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        index = self.queue.push(arm, reward)
        for row in range(self.contexts.shape[1]):
            for feature in range(self.contexts.shape[2]):
                self.contexts[index, row, feature] = context[row, feature]
        for _ in range(self.queue.due()):
            index = self.queue.pop()
            old_arm, old_reward = int(self.queue.arms[index]), float(self.queue.rewards[index])
            self.agent.update(old_arm, old_reward, self.contexts[index], rng)


def queued(agent: Any, problem: Any, batch: int, delay: int) -> Queued | QueuedWithContexts:
    # What would arrive after the run has ended need not be kept apart.
    queue = RoundQueue.create(min(batch, problem.steps), min(delay, problem.steps))
    if not isinstance(problem, ContextualProblem):
        return Queued(agent, queue)
    shape = queue.arms.size, problem.arms if problem.shared else 1, problem.features
    if np.prod(shape) > _MAX_QUEUED_FEATURES:
        raise InputError(f"batch and delay may hold back at most {_MAX_QUEUED_FEATURES:,} features")
    return QueuedWithContexts(agent, queue, np.zeros(shape))
