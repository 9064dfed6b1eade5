"""The table and the step size that the Q-learners share."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng


@compiled
class QTable(NamedTuple):
    """Q-values by stage, state and action. An action that is not available has the value -inf."""

    values: Floats
    visits: Floats
    horizon: float

    @classmethod
    def create(cls, values: Floats, horizon: float) -> Self:
        return cls(values, np.zeros(values.shape), float(horizon))

    def best(self, stage: int, state: int) -> float:
        best = -math.inf
        for action in range(self.values.shape[2]):
            best = max(best, self.values[np.uint64(stage), np.uint64(state), action])
        return best

    def best_action(self, stage: int, state: int, rng: Rng) -> int:
        """Ties break at random. SIMD would have to wait for the value that was just written."""
        values = self.values[np.uint64(stage), np.uint64(state)]
        best, chosen, is_tied = values[0], 0, False
        for action in range(1, values.size):
            is_tied |= values[action] == best
            best, chosen = max(best, values[action]), action if values[action] > best else chosen
        return argmax(values, rng) if is_tied else chosen

    def learn(self, stage: int, state: int, action: int, target: float) -> None:
        """Move towards `target` by (H + 1)/(H + n) (Jin, Allen-Zhu, Bubeck and Jordan, 2018)."""
        # Unsigned indexes spare the test for a negative one, which every step would pay for.
        cell = np.uint64(stage), np.uint64(state), np.uint64(action)
        self.visits[cell] += 1
        step = (self.horizon + 1) / (self.horizon + self.visits[cell])
        self.values[cell] += step * (target - self.values[cell])
