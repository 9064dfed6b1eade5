"""Rules that end an epoch, through which an agent keeps one policy."""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.interfaces.mdp import Commitment, MDPProblem
from sortes.posteriors.mdp.transition_counts import TransitionCounts


class Epochs(Protocol):
    def over(self) -> bool:
        """Whether it is time for a new policy. It is true before the first epoch."""

    def start(self) -> None: ...

    def update(self, state: int, action: int, count: float = 1.0) -> None:
        """Call it once `count` steps from this pair are in the transition counts."""

    def commitment(self, state: int, action: int) -> Commitment:
        """How long `action` can be played in `state` before the step that ends the epoch."""


@compiled
class DoublingEpochs(NamedTuple):
    """An epoch ends when the visits of some pair have doubled, or its first visit is made."""

    visits: Floats
    """The array of the transition counts itself."""
    limits: Floats
    ended: Bools
    actions: int
    growth: float

    @classmethod
    def create(cls, counts: TransitionCounts, growth: float = 2.0) -> Self:
        """With another `growth`, the visits must grow by that factor."""
        limits, ended = np.zeros(counts.visits.size), np.ones(1, np.bool_)
        return cls(counts.visits, limits, ended, counts.actions, checks.number("growth", growth, 1))

    def over(self) -> bool:
        return bool(self.ended[0])

    def start(self) -> None:
        for pair in range(self.visits.size):
            self.renew(pair)
        self.ended[0] = False

    def renew(self, pair: int) -> None:
        """Count the growth of this pair's visits from now."""
        self.limits[pair] = max(np.ceil(self.growth * self.visits[pair]), self.visits[pair] + 1)

    def update(self, state: int, action: int, count: float = 1.0) -> None:
        if self.visits_left(state, action) <= 0:
            self.ended[0] = True

    def visits_left(self, state: int, action: int) -> float:
        """Until this pair's visits have doubled."""
        pair = np.uint64(state * self.actions + action)
        return float(self.limits[pair] - self.visits[pair])

    def commitment(self, state: int, action: int) -> Commitment:
        return action, 0.0 if self.over() else self.visits_left(state, action) - 1, math.inf


@compiled
class FixedEpochs(NamedTuple):
    """Every epoch has the same number of steps, as an episode does."""

    length: int
    steps_left: Floats

    @classmethod
    def create(cls, length: int) -> Self:
        return cls(checks.integer("length", length, 1), np.zeros(1))

    def over(self) -> bool:
        return bool(self.steps_left[0] <= 0)

    def start(self) -> None:
        self.steps_left[0] = self.length

    def update(self, state: int, action: int, count: float = 1.0) -> None:
        self.steps_left[0] -= count

    def commitment(self, state: int, action: int) -> Commitment:
        return action, math.inf, float(self.steps_left[0])


@compiled
class EpochsOfAtLeast(NamedTuple):
    """Another rule's epochs, each made to last at least some number of steps."""

    rule: Epochs
    shortest: FixedEpochs

    @classmethod
    def create(cls, rule: Epochs, steps: int) -> Self:
        return cls(rule, FixedEpochs.create(steps))

    def over(self) -> bool:
        return self.rule.over() and self.shortest.over()

    def start(self) -> None:
        self.rule.start()
        self.shortest.start()

    def update(self, state: int, action: int, count: float = 1.0) -> None:
        self.rule.update(state, action, count)
        self.shortest.update(state, action, count)

    def commitment(self, state: int, action: int) -> Commitment:
        return self.rule.commitment(state, action)


def create_epochs(problem: MDPProblem, counts: TransitionCounts) -> Epochs:
    """An epoch for each episode, or doubling epochs in a continuing problem."""
    if problem.horizon is None:
        return DoublingEpochs.create(counts)
    return FixedEpochs.create(problem.horizon)
