"""Sums for each pair of arms, of the decisions whose sets of eligible arms were too many to number.

Two arms may be compared only through visitors who could have had either. Strata see to that while
the sets are few. These sums do so for any number of sets, but as a single period.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.verdicts.sums import FIELDS, count_decisions, count_rewards

MAX_PAIRED_ARMS = 200


@compiled
class Overflow(NamedTuple):
    """Row b holds the decisions in which arm b was eligible, by the arm that was chosen."""

    sums: Floats
    sizes: Floats

    @classmethod
    def create(cls, arms: int) -> Self:
        arms = min(arms, MAX_PAIRED_ARMS)
        return cls(np.zeros((arms, arms, FIELDS)), np.zeros(arms))

    @compiled(inline=False)
    def add_decision(self, eligible: Bools, arm: int, discount: float, propensity: float) -> None:
        for row in range(self.sizes.size):
            self.sizes[row] += eligible[row] * discount
            if eligible[row] and arm < self.sizes.size:
                count_decisions(self.sums, row, arm, discount, propensity, 1)

    @compiled(inline=False)
    def add_reward(self, eligible: Bools, arm: int, weight: float, reward: float, n: int) -> None:
        for row in range(self.sizes.size):
            if eligible[row] and arm < self.sizes.size:
                count_rewards(self.sums, row, arm, weight, reward, n)
