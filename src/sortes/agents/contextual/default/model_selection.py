"""Model selection: which member of the ensemble has been predicting rewards best."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.regression.standardizer import Stored

LINEAR, LOGISTIC, KERNEL = range(3)


@compiled
class ModelSelector(NamedTuple):
    errors: Floats
    """Each model's sum of squared errors, in which round t has a weight in proportion to t."""
    success_reward: Floats
    """The only reward besides 0, on which the logistic model relies: 0 until seen, -1 if none."""
    kept: float
    """The share of a round's weight that forgetting leaves after the next."""

    @classmethod
    def create(cls, half_life: float | None) -> Self:
        return cls(np.zeros(3), np.zeros(1), 0.5 ** (1 / (half_life or math.inf)))

    def stored(self) -> Stored:
        return {"errors": ("-", self.errors), "prize": ("-", self.success_reward)}

    def leader(self) -> int:
        errors = self.errors
        simple = (
            LOGISTIC if self.success_reward[0] > 0 and errors[LOGISTIC] < errors[LINEAR] else LINEAR
        )
        return KERNEL if errors[KERNEL] < errors[simple] else simple

    def has_two_rewards(self) -> bool:
        """Whether every reward so far has been 0 or one positive number."""
        return bool(self.success_reward[0] >= 0)

    def note_reward(self, reward: float) -> None:
        if reward != 0 and reward != self.success_reward[0]:
            self.success_reward[0] = reward if self.success_reward[0] == 0 and reward > 0 else -1.0

    def add_error(self, member: int, error: float, rounds: float) -> None:
        self.errors[member] = self.kept * (1 - 1 / rounds) * self.errors[member] + error * error

    def kernel_deficit(self, weight: float) -> float:
        """How many rounds' error the kernel is behind, after rounds of this total weight."""
        return float(1 - self.errors[self.leader()] / self.errors[KERNEL]) * weight / 2
