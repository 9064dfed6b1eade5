"""Solving the many MDPs of one plan, by the certified routines behind `solve`."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.planning.criteria.average import average_reward
from sortes.planning.criteria.discounted import discounted_reward
from sortes.planning.criteria.unbounded import unbounded_total
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP

# As shares of the largest reward or value: the error aimed for, and the most that is accepted.
_TARGET_ERROR, _MAX_ERROR = 1e-8, 1e-4


class Optimum(NamedTuple):
    objective: Floats
    """Each state's value, or its gain."""
    next_values: Floats
    """What a Q-value adds to the reward: the discounted value, or the bias."""
    policy: Ints
    """The choice in each state."""


class Criterion(NamedTuple):
    discount: float | None
    """None for the average reward."""
    scale: float
    """The size of the largest reward."""

    @property
    def tolerance(self) -> float:
        horizon = 1.0 if self.discount in (None, 1) else 1 / (1 - (self.discount or 0))
        return _TARGET_ERROR * self.scale * horizon

    def solve(self, model: SparseMDP) -> Optimum | None:
        """None if the answer is unbounded, or cannot be certified."""
        if self.discount is None:
            objective, next_values, policy, error, *_ = average_reward(model, self.tolerance)
        elif self.discount < 1:
            objective, policy, error = discounted_reward(model, self.discount, self.tolerance)
            next_values = self.discount * objective
        else:
            objective, policy, error = unbounded_total(model, self.tolerance)
            next_values = objective
        size = max(self.scale, float(np.abs(objective).max()))
        certain = np.isfinite(size) and error <= _MAX_ERROR * size
        return Optimum(objective, next_values, policy) if certain else None

    def are_best(self, model: SparseMDP, optimum: Optimum) -> Bools:
        """The choices that are best, or tie for best, if the optimum follows them."""
        q_values = transforms.q_values(model, optimum.next_values)
        if self.discount is None:
            gains = transforms.expected_next(model, optimum.objective)
            q_values[transforms.gaps(model, gains) > 10 * self.tolerance] = -np.inf
        return transforms.gaps(model, q_values) <= 10 * self.tolerance
