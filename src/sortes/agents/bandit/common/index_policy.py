"""Playing the largest of some costly indexes, exactly, while computing few of them.

The index of an arm that is not pulled only grows with time. So its value a little way ahead is a
ceiling until then, and an arm whose ceiling is below another's index need not be looked at.
"""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng

_ROUNDS, _EXPIRY = 0, 1
_LOOK_AHEAD = 1 / 256


class IndexRule(Protocol):
    def index_at(self, arm: int, rounds: float) -> float:
        """The arm's index once this many rounds have been played."""

    def update(self, arm: int, reward: float, rng: Rng) -> None: ...
    def observe(self, arm: int, trials: float, total: float) -> None: ...


@compiled
class Indexing(NamedTuple):
    rule: IndexRule
    indexes: Floats
    ceilings: Floats
    clock: Floats
    latest: Ints

    @classmethod
    def start(cls, rule: IndexRule, arms: int) -> Self:
        unknown = np.full(arms, math.inf)
        return cls(rule, np.zeros(arms), unknown, np.zeros(2), np.zeros(1, np.int64))

    def scores(self, rng: Rng) -> Floats:
        for arm in range(self.indexes.size):
            self.indexes[arm] = self.rule.index_at(arm, self.clock[_ROUNDS])
        return self.indexes

    def act(self, rng: Rng) -> int:
        rounds, latest = self.clock[_ROUNDS], self.latest[0]
        expired = rounds > self.clock[_EXPIRY]
        if expired:
            self.clock[_EXPIRY] = rounds * (1 + _LOOK_AHEAD) + 8
        best = self.indexes[latest] = self.rule.index_at(latest, rounds)
        self.ceilings[latest] = math.inf
        for arm in range(self.indexes.size):
            if arm == latest:
                continue
            if expired or self.ceilings[arm] == math.inf:
                self.ceilings[arm] = self.rule.index_at(arm, self.clock[_EXPIRY])
            self.indexes[arm] = -math.inf
            if self.ceilings[arm] >= best:
                self.indexes[arm] = self.rule.index_at(arm, rounds)
                best = max(best, self.indexes[arm])
        return argmax(self.indexes, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.rule.update(arm, reward, rng)
        self.advance(arm, 1.0)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.rule.observe(arm, trials, total)
        self.advance(arm, trials)

    def advance(self, arm: int, trials: float) -> None:
        self.clock[_ROUNDS] += trials
        self.ceilings[arm] = math.inf
        self.latest[0] = arm
