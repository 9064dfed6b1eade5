"""The rows that a policy picks, copied side by side so that a sweep reads nothing else."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import wide
from sortes.planning.model.sparse import Indices, SparseMDP


@compiled
class PolicyRows(NamedTuple):
    """Row s runs from starts[s] to ends[s], and has room for any choice of state s."""

    held: Ints
    starts: Indices
    ends: Indices
    next_states: Indices
    probs: Floats
    rewards: Floats
    shared_prob: Floats

    def hold(self, model: SparseMDP, state: int, choice: int) -> None:
        if self.held[state] != choice:
            place = self.starts[state]
            for k in range(model.offsets[choice], model.offsets[choice + 1]):
                self.next_states[place], self.probs[place] = model.next_states[k], model.probs[k]
                place = np.uint32(place + 1)
            self.held[state], self.ends[state] = choice, place
            self.rewards[state] = model.rewards[choice]
            self.shared_prob[state] = model.shared_prob[choice] if model.shared.size else 0.0

    def expected(self, state: int, values: Floats, shared_mean: float) -> float:
        total = self.shared_prob[state] * shared_mean
        for k in range(self.starts[state], self.ends[state]):
            total += self.probs[k] * values[self.next_states[k]]
        return float(total)


@compiled(inline=False)
def new_policy_rows(model: SparseMDP) -> PolicyRows:
    size = model.first.size - 1
    held, starts, room = np.empty(size, np.int64), np.empty(size, np.uint32), 0
    for state in range(size):
        held[state], starts[state], longest = -1, room, 0
        for choice in range(model.first[state], model.first[state + 1]):
            longest = max(longest, wide(model.offsets[choice + 1] - model.offsets[choice]))
        room += longest
    ends, next_states = np.empty(size, np.uint32), np.empty(room, np.uint32)
    return PolicyRows(
        held, starts, ends, next_states, np.empty(room), np.empty(size), np.empty(size)
    )


@compiled(inline=False)
def follow(
    model: SparseMDP, picked: PolicyRows, discount: float, paid: float, values: Floats, out: Floats
) -> None:
    """The residual of one step: paid·r + discount·P·values - values."""
    shared_mean = model.shared_mean(values)
    for state in range(values.size):
        ahead = discount * picked.expected(state, values, shared_mean)
        out[state] = paid * picked.rewards[state] + (ahead - values[state])
