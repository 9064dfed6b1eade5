"""The rows that a policy picks, copied side by side so that a sweep reads nothing else."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import wide
from sortes.planning.model.sparse import Indices, SparseMDP


@compiled
class PolicyMatrix(NamedTuple):
    """Row s runs from starts[s] to ends[s], and is long enough for any choice of state s."""

    choices: Ints
    starts: Indices
    ends: Indices
    next_states: Indices
    probs: Floats
    rewards: Floats
    shared_prob: Floats

    def set_row(self, model: SparseMDP, state: int, choice: int) -> None:
        if self.choices[state] != choice:
            index = self.starts[state]
            for k in range(model.offsets[choice], model.offsets[choice + 1]):
                self.next_states[index], self.probs[index] = model.next_states[k], model.probs[k]
                index = np.uint32(index + 1)
            self.choices[state], self.ends[state] = choice, index
            self.rewards[state] = model.rewards[choice]
            self.shared_prob[state] = model.shared_prob[choice] if model.shared.size else 0.0

    def expected(self, state: int, values: Floats, shared_mean: float) -> float:
        total = self.shared_prob[state] * shared_mean
        for k in range(self.starts[state], self.ends[state]):
            total += self.probs[k] * values[self.next_states[k]]
        return float(total)


@compiled(inline=False)
def new_policy_matrix(model: SparseMDP) -> PolicyMatrix:
    size = model.first.size - 1
    choices, starts, capacity = np.empty(size, np.int64), np.empty(size, np.uint32), 0
    for state in range(size):
        choices[state], starts[state], longest = -1, capacity, 0
        for choice in range(model.first[state], model.first[state + 1]):
            longest = max(longest, wide(model.offsets[choice + 1] - model.offsets[choice]))
        capacity += longest
    ends, next_states = np.empty(size, np.uint32), np.empty(capacity, np.uint32)
    return PolicyMatrix(
        choices, starts, ends, next_states, np.empty(capacity), np.empty(size), np.empty(size)
    )


@compiled(inline=False)
def policy_residual(
    model: SparseMDP,
    matrix: PolicyMatrix,
    discount: float,
    reward_weight: float,
    values: Floats,
    out: Floats,
) -> None:
    """The residual of one step: reward_weight·r + discount·P·values - values."""
    shared_mean = model.shared_mean(values)
    for state in range(values.size):
        next_value = discount * matrix.expected(state, values, shared_mean)
        out[state] = reward_weight * matrix.rewards[state] + (next_value - values[state])
