"""A model with every probability written out, which backs up faster where states are few."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import dot
from sortes.planning.model.sparse import SparseMDP

_MAX_STATES = 32


@compiled
class DenseMDP(NamedTuple):
    """It stands in for `SparseMDP` in backward induction."""

    first: Ints
    rewards: Floats
    probs: Floats

    @classmethod
    def create(cls, states: int, actions: int) -> Self:
        choices = states * actions if states <= _MAX_STATES else 0
        return cls(np.zeros(states + 1, np.int64), np.zeros(choices), np.zeros((choices, states)))

    def fits(self, model: SparseMDP) -> bool:
        return bool(model.count[0] <= self.rewards.size and model.shared.size == 0)

    def fill(self, model: SparseMDP) -> None:
        for state in range(self.first.size):
            self.first[state] = model.first[state]
        for choice in range(model.count[0]):
            self.rewards[choice] = model.rewards[choice]
            for state in range(self.probs.shape[1]):
                self.probs[choice, state] = 0.0
            for outcome in range(model.offsets[choice], model.offsets[choice + 1]):
                self.probs[choice, model.next_states[outcome]] += model.probs[outcome]

    def shared_mean(self, values: Floats) -> float:
        return 0.0

    def expected(self, choice: int, values: Floats, shared_mean: float) -> float:
        return dot(values, self.probs[choice])
