"""What a contextual agent notes of its rounds, beside its posteriors."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store, where
from sortes.posteriors.regression.standardizer import Stored

_RECENT = 128
# An arm is new while it has fewer trials than this, and this many times fewer than an even share.
_PROBATION = 8
# What stands in for the neglect of a late arm, which has not been there to be neglected.
_FIRST_NEGLECT = 1.0


@compiled
class History(NamedTuple):
    trials: Floats
    rounds: Floats
    neglect: Floats
    """The log of an even share of the rounds over the arm's trials, or 0 if that is more."""
    recent: Floats
    """The last rounds' rows as they came, in a ring."""
    latest: Floats
    """The row that is about to be learned."""
    shared: bool
    """Whether the arms have rows of their own and one model."""

    @classmethod
    def empty(cls, problem: ContextualProblem) -> Self:
        arms, features = problem.arms, problem.features
        recent, latest = np.zeros((_RECENT, features)), np.zeros(features)
        return cls(np.zeros(arms), np.zeros(1), np.zeros(arms), recent, latest, problem.shared)

    def stored(self) -> Stored:
        counts = {"trials": ("a", self.trials), "updates": ("-", self.rounds)}
        return counts | {"recent_contexts": ("-x", self.recent)}

    def model(self, arm: int) -> int:
        return 0 if self.shared else arm

    @compiled(inline=False)
    def record(self, arm: int, row: Floats) -> None:
        slot = self.recent[int(self.rounds[0]) % _RECENT]
        for j in range(row.size):
            slot[j] = self.latest[j] = row[j]
        self.trials[arm] += 1
        self.rounds[0] += 1
        self.rebuild()

    def rebuild(self) -> None:
        even = self.rounds[0] / self.trials.size + 1
        late = min(self.rounds[0] // (_PROBATION * self.trials.size), 1.0)
        for start in range(0, self.trials.size, SIMD_WIDTH):
            trials = load(self.trials, start, 0.0)
            neglect = simd_math.maximum(simd_math.log(even / (trials + 1.0)), 0.0)
            store(self.neglect, start, where(trials < late, _FIRST_NEGLECT, neglect))

    def newcomer_trials(self) -> float:
        """An arm with fewer trials than this is new, unless it is known by its features."""
        few = min(self.rounds[0] / (_PROBATION * self.trials.size) - 1, _PROBATION)
        return 0.0 if self.shared else float(few)

    @compiled(inline=False)
    def newcomer_turn(self, eligible: Bools, settled: Bools, rng: Rng) -> int:
        """Give each eligible arm that is new an even share of the rounds.

        Returns such an arm, or -1 for a round that is left to the others, marked in `settled`.
        """
        few, any_new = self.newcomer_trials(), False
        for arm in range(eligible.size):
            settled[arm] = eligible[arm] and self.trials[arm] >= few
            any_new |= settled[arm] != eligible[arm]
        while any_new:
            arm = rng.integer(eligible.size)
            if eligible[arm]:
                return -1 if settled[arm] else arm
        return -1
