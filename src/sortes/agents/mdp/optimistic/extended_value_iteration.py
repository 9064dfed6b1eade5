"""Extended value iteration: the best policy of the best MDP within some confidence sets.

Ours starts from the last epoch's values and damps each sweep, which leaves the fixed point as it is
and stops periodic models from cycling. It gives up after a bounded number of sweeps.
"""

import math
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from sortes.agents.mdp.common.limits import MAX_SWEEPS
from sortes.agents.mdp.optimistic.value_order import ValueOrder
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.capabilities import Indexes
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.transition_counts import TransitionCounts

_DAMPING = 0.9


class ConfidenceSet(Protocol):
    """The plausible mean rewards, on [0, 1], and next-state distributions of each pair."""

    @property
    def max_rewards(self) -> Floats: ...

    def max_next_value(self, counts: TransitionCounts, pair: int, order: ValueOrder) -> float:
        """The highest mean value of the next state, over the plausible distributions."""


@compiled
class ExtendedValueIteration(NamedTuple):
    policy: Ints
    values: Floats
    """By state; the lowest is 0."""
    q_values: Floats
    backed_up: Floats
    """The highest Q-value of each state."""
    order: ValueOrder
    available: Bools
    max_span: float
    """Values are cut at their minimum plus this."""

    @classmethod
    def create(
        cls, problem: MDPProblem, counts: TransitionCounts, max_span: float = math.inf
    ) -> Self:
        return cls(
            policy=np.zeros(problem.states, np.int64),
            values=np.zeros(problem.states),
            q_values=np.full(problem.visits_shape, -np.inf),
            backed_up=np.zeros(problem.states),
            order=ValueOrder.create(counts),
            available=problem.allowed(),
            max_span=max_span,
        )

    def action(self, state: int) -> int:
        return int(self.policy[state])

    @compiled(inline=False)
    def solve(
        self, counts: TransitionCounts, plausible: ConfidenceSet, tolerance: float, rng: Rng
    ) -> None:
        """Iterate until the span of the Bellman residual is below `tolerance`."""
        self.order.follow(counts)
        for _ in range(MAX_SWEEPS):
            self.order.sort(counts, self.values)
            self.back_up(counts, plausible)
            if self.relax() < tolerance:
                break
        for state in range(self.values.size):
            self.policy[state] = argmax(self.q_values[state], rng)

    @compiled(inline=False)
    def back_up(self, counts: TransitionCounts, plausible: ConfidenceSet) -> None:
        for state in range(self.values.size):
            best = -math.inf
            for action in range(counts.actions):
                if self.available[state, action]:
                    pair = counts.pair(state, action)
                    next_value = plausible.max_next_value(counts, pair, self.order)
                    self.q_values[state, action] = q = plausible.max_rewards[pair] + next_value
                    best = max(best, q)
            self.backed_up[state] = best

    @compiled(inline=False)
    def relax(self) -> float:
        """Move the values towards their backup, as cut. Returns the span of the residual."""
        floor = lowest = low = math.inf
        high = -math.inf
        for state in range(self.values.size):
            floor = min(floor, self.backed_up[state])
        for state in range(self.values.size):
            residual = min(self.backed_up[state], floor + self.max_span) - self.values[state]
            low, high = min(low, residual), max(high, residual)
            self.values[state] += _DAMPING * residual
            lowest = min(lowest, self.values[state])
        for state in range(self.values.size):
            self.values[state] -= lowest
        return high - low

    def state_dict(self) -> dict[str, Any]:
        return {
            "policy": Indexes(self.policy, 0, self.available.shape[1] - 1),
            "values": self.values,
        }
