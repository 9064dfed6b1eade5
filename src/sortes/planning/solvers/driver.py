"""Driving the compiled solvers, and measuring the Bellman residual that certifies an answer."""

import math
from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints, magnitude
from sortes.core.errors import InputError
from sortes.planning.model import graph, transforms
from sortes.planning.model.sparse import SparseMDP, backup
from sortes.planning.solvers.iteration import (
    EXACT_STATES,
    ROUNDING,
    modified_policy_iteration,
    policy_iteration,
)

# Stand-ins for a discount of 1. The second is for biases so large that the first distorts them.
NEAR_ONE_DISCOUNTS = (1 - 2.0**-40, 1 - 2.0**-50)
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
    return _iterate(values, policy, low, high)


class Solver:
    """One model's values and policy, on their way to optimal."""

    def __init__(self, model: SparseMDP) -> None:
        self.model, size = model, transforms.state_count(model)
        # The first backup from zero needs no transitions.
        self.values = transforms.best_rewards(model)
        self.values -= self.values[self.values.argmax()]
        self.policy = model.first[:-1].astype(np.int64)
        self.order_hint = np.arange(size)
        self.seems_split = False
        """Whether some state was found unable to reach the best one."""

    def attempt(self, discount: float, target_error: float) -> Iterate:
        """Modified policy iteration, which meets `target_error` if the model mixes fast."""
        iterate = self._iterate_values(discount, target_error, 2)
        size = self.values.size
        if iterate.span <= target_error or size <= EXACT_STATES:
            return iterate
        best = np.arange(size) == self.values.argmax()
        available = np.ones(self.model.rewards.size, bool)
        routes = graph.routes(self.model, graph.predecessors(self.model), best, available)
        cut_off = routes.distances == size
        self.seems_split = bool(cut_off.any())
        connected = routes.nearest_first[: size - cut_off.sum()]
        self.order_hint = np.append(connected, np.flatnonzero(cut_off))
        if routes.distances[connected[-1]] <= math.log2(size):
            # Where all is a few steps from all else, a slow start says little, and fill is heavy.
            return self._iterate_values(discount, target_error, 8)
        # Head for the best state, or news of it could take a round for each step of the way.
        np.copyto(self.policy, routes.policy, where=routes.policy >= 0)
        return iterate

    def improve(self, discount: float, target_error: float) -> Iterate:
        """Policy iteration, until the residual's span is `target_error` or mere rounding."""
        arrays = self.order_hint, self.values, self.policy
        for _ in range(_BATCHES):
            low, high = policy_iteration(self.model, discount, target_error, _ROUNDS, *arrays)
            noise = 100 * ROUNDING * max(-self.values.min(), abs(high))
            if not high - low > max(target_error, noise):
                break
        return _iterate(self.values, self.policy, low, high)

    def converge(self, discount: float, target_error: float) -> Iterate:
        iterate = self.attempt(discount, target_error)
        return iterate if iterate.span <= target_error else self.improve(discount, target_error)

    def undiscounted(self, target_error: float) -> Iterate:
        """`improve` for a discount of 1, which meets its target only if there is one gain."""
        iterates = []
        for discount in NEAR_ONE_DISCOUNTS:
            values = self.improve(discount, target_error / 2).values
            iterates.append(measure(self.model, values, 1.0))
            if iterates[-1].span <= target_error:
                break
        return min(iterates, key=lambda iterate: iterate.span)

    def _iterate_values(self, discount: float, target_error: float, max_stalls: int) -> Iterate:
        low, high = modified_policy_iteration(
            self.model, discount, target_error, max_stalls, self.values, self.policy
        )
        return _iterate(self.values, self.policy, low, high)


def rounding(magnitude: float) -> float:
    """The allowance for floating-point error in one backup of values this large."""
    return 2 * math.ulp(1.0) * magnitude


def _iterate(values: Floats, policy: Ints, low: float, high: float) -> Iterate:
    slack = rounding(magnitude(values) + max(-low, high))
    return Iterate(values.copy(), policy.copy(), float(low - slack), float(high + slack))
