"""Driving the compiled solvers, and measuring the Bellman residual that certifies an answer."""

import math
from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.planning.analysis import graph
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP, backup
from sortes.planning.solvers.iteration import (
    EXACT_STATES,
    ROUNDING,
    modified_policy_iteration,
    policy_iteration,
)

# Stand-ins for a discount of 1. The second is for biases so large that the first distorts them.
NEARLY_ONE = (1 - 2.0**-40, 1 - 2.0**-50)
_ROUNDS, _BATCHES = 25, 16


class PlanningError(InputError):
    """The model has no answer, or none that can be certified to the tolerance."""


class Iterate(NamedTuple):
    """Values, a choice for each state, and the range of the Bellman residual, with its rounding."""

    values: Floats
    policy: Ints
    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


def measure(model: SparseMDP, values: Floats, discount: float) -> Iterate:
    """The greedy policy for `values`, and their residual."""
    policy = np.empty(values.size, np.int64)
    low, high = backup(model, values, discount, np.empty(values.size), policy)
    return _plan(values, policy, low, high)


class Solver:
    """One model's values and policy, on their way to optimal."""

    def __init__(self, model: SparseMDP) -> None:
        self.model, size = model, transforms.state_count(model)
        # The first backup from zero needs no transitions.
        self.values = np.maximum.reduceat(model.rewards, model.first[:-1])
        self.values -= self.values.max()
        self.policy = model.first[:-1].astype(np.int64)
        self.tour = np.arange(size)
        self.seems_split = False
        """Whether some state was found unable to reach the best one."""

    def attempt(self, discount: float, aim: float) -> Iterate:
        """What value iteration reaches quickly: a residual of span `aim`, if mixing is fast."""
        plan = self._iterate_values(discount, aim, 2)
        size = self.values.size
        if plan.span <= aim or size <= EXACT_STATES:
            return plan
        best, usable = (
            np.arange(size) == self.values.argmax(),
            np.ones(self.model.rewards.size, bool),
        )
        routes = graph.routes(self.model, graph.predecessors(self.model), best, usable)
        lost = routes.distances == size
        self.seems_split = bool(lost.any())
        self.tour = np.append(routes.nearest_first[: size - lost.sum()], np.flatnonzero(lost))
        if routes.distances[self.tour[size - lost.sum() - 1]] <= math.log2(size):
            # Where all is a few steps from all else, a slow start says little, and fill is heavy.
            return self._iterate_values(discount, aim, 8)
        # Head for the best state, or news of it could take a round for each step of the way.
        np.copyto(self.policy, routes.policy, where=routes.policy >= 0)
        return plan

    def improve(self, discount: float, aim: float) -> Iterate:
        """Policy iteration, until the residual's span is `aim` or mere rounding, or gives up."""
        arrays = self.tour, self.values, self.policy
        for _ in range(_BATCHES):
            low, high = policy_iteration(self.model, discount, aim, _ROUNDS, *arrays)
            if not high - low > max(aim, 100 * ROUNDING * max(-self.values.min(), abs(high))):
                break
        return _plan(self.values, self.policy, low, high)

    def converge(self, discount: float, aim: float) -> Iterate:
        plan = self.attempt(discount, aim)
        return plan if plan.span <= aim else self.improve(discount, aim)

    def undiscounted(self, aim: float) -> Iterate:
        """`improve` for a discount of 1, which meets its aim only if all states have one gain."""
        first = measure(self.model, self.improve(NEARLY_ONE[0], aim / 2).values, 1.0)
        if first.span <= aim:
            return first
        second = measure(self.model, self.improve(NEARLY_ONE[1], aim / 2).values, 1.0)
        return min(first, second, key=lambda plan: plan.span)

    def _iterate_values(self, discount: float, aim: float, patience: int) -> Iterate:
        low, high = modified_policy_iteration(
            self.model, discount, aim, patience, self.values, self.policy
        )
        return _plan(self.values, self.policy, low, high)


def rounding(magnitude: float) -> float:
    """The allowance for floating-point error in one backup of values this large."""
    return 2 * math.ulp(1.0) * magnitude


def _plan(values: Floats, policy: Ints, low: float, high: float) -> Iterate:
    slack = rounding(float(np.abs(values).max()) + max(-low, high))
    return Iterate(values.copy(), policy.copy(), low - slack, high + slack)
