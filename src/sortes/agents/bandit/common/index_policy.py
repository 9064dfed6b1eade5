"""Playing the largest of some expensive indexes, exactly, while computing few of them.

The index of an arm that is not played only grows with time. So its value a little way ahead is a
ceiling until then, and an arm whose ceiling is below another's index need not be looked at.
"""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng

_LOOK_AHEAD = 1 / 256


class IndexRule(Protocol):
    def index_at(self, arm: int, rounds: float) -> float:
        """The arm's index once this many rounds have been played."""


@compiled
class LazyIndexPolicy(NamedTuple):
    indexes: Floats
    ceilings: Floats
    rounds: Floats
    ceilings_hold_until: Floats
    last_arm: Ints

    @classmethod
    def create(cls, arms: int) -> Self:
        ceilings, last_arm = np.full(arms, math.inf), np.zeros(1, np.int64)
        return cls(np.zeros(arms), ceilings, np.zeros(1), np.zeros(1), last_arm)

    def argmax(self, rule: IndexRule, rng: Rng) -> int:
        rounds, last_arm = self.rounds[0], self.last_arm[0]
        expired = rounds > self.ceilings_hold_until[0]
        if expired:
            self.ceilings_hold_until[0] = rounds * (1 + _LOOK_AHEAD) + 8
        best = self.indexes[last_arm] = rule.index_at(last_arm, rounds)
        self.ceilings[last_arm] = math.inf
        for arm in range(self.indexes.size):
            if arm == last_arm:
                continue
            if expired or self.ceilings[arm] == math.inf:
                self.ceilings[arm] = rule.index_at(arm, self.ceilings_hold_until[0])
            self.indexes[arm] = -math.inf
            if self.ceilings[arm] >= best:
                self.indexes[arm] = rule.index_at(arm, rounds)
                best = max(best, self.indexes[arm])
        return argmax(self.indexes, rng)

    def all_indexes(self, rule: IndexRule) -> Floats:
        for arm in range(self.indexes.size):
            self.indexes[arm] = rule.index_at(arm, self.rounds[0])
        return self.indexes

    def advance(self, arm: int, trials: float) -> None:
        """Note that an arm has been played, so that its ceiling no longer holds."""
        self.rounds[0] += trials
        self.ceilings[arm] = math.inf
        self.last_arm[0] = arm

    def state_dict(self) -> dict[str, Floats]:
        """The ceilings only save time, and are computed again."""
        return {"rounds": self.rounds}
