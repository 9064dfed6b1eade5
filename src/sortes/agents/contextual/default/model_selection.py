"""Which of a linear, a logistic and a kernel model has been forecasting rewards best."""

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
    prize: Floats
    """The only reward besides 0, on which the logistic model relies: 0 until seen, -1 if none."""
    kept: float
    """The share of a round's weight that forgetting leaves after the next."""

    @classmethod
    def fresh(cls, half_life: float | None) -> Self:
        return cls(np.zeros(3), np.zeros(1), 0.5 ** (1 / (half_life or math.inf)))

    def stored(self) -> Stored:
        return {"errors": ("-", self.errors), "prize": ("-", self.prize)}

    def leader(self) -> int:
        errors = self.errors
        simple = LOGISTIC if self.prize[0] > 0 and errors[LOGISTIC] < errors[LINEAR] else LINEAR
        return KERNEL if errors[KERNEL] < errors[simple] else simple

    def see(self, reward: float) -> None:
        if reward != 0 and reward != self.prize[0]:
            self.prize[0] = reward if self.prize[0] == 0 and reward > 0 else -1.0

    def charge(self, member: int, miss: float, rounds: float) -> None:
        self.errors[member] = self.kept * (1 - 1 / rounds) * self.errors[member] + miss * miss

    def kernel_deficit(self, weight: float) -> float:
        """How many rounds' error the kernel is behind, after rounds of this total weight."""
        return float(1 - self.errors[self.leader()] / self.errors[KERNEL]) * weight / 2
