"""The lecture's epochs, with a limit on the time that planning may take."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.agents.mdp.common.epochs import DoublingEpochs
from sortes.core.arrays import record
from sortes.core.jit import compiled
from sortes.posteriors.mdp.hierarchical.posterior import FULL_FIT
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# Plans may sample this many outcomes per step at first, and half as many after so many steps.
_OUTCOMES_PER_STEP, _HALF_BUDGET_STEPS = 400.0, 1e5
# Sampling an outcome costs about as much as backing it up through this many stages.
_STAGES_PER_SAMPLE = 30


@compiled
class BudgetedEpochs(NamedTuple):
    """An epoch ends when the visits of some pair have grown enough, and a plan can be afforded."""

    counting: DoublingEpochs
    steps: Any
    """A record of steps: `now`, that of the `last` plan, and those of the next one."""

    @classmethod
    def create(cls, counts: TransitionCounts, growth: float) -> Self:
        steps = record(now=0.0, last=0.0, affordable=0.0, due=0.0)
        return cls(DoublingEpochs.create(counts, 1 + growth), steps)

    def steps_left(self) -> float:
        return float(self.steps[0].due - self.steps[0].now)

    def over(self) -> bool:
        return bool(self.steps[0].now >= self.steps[0].due)

    def rounds_to_fit(self) -> int:
        """One, and another for each doubling of the counts since the last plan."""
        doublings = math.log((self.steps[0].now + 1) / (self.steps[0].last + 1)) / math.log(2)
        return 1 + int(doublings) if doublings < FULL_FIT else FULL_FIT

    def start(self, outcomes: int, stages: int) -> None:
        """Call it after planning on a model of this size."""
        steps, work = self.steps[0], outcomes * (1 + stages / _STAGES_PER_SAMPLE)
        wait = work / _OUTCOMES_PER_STEP * (1 + steps.now / _HALF_BUDGET_STEPS)
        steps.last, steps.affordable, steps.due = steps.now, steps.now + np.ceil(wait), math.inf
        self.counting.start()

    def update(self, state: int, action: int, count: float) -> bool:
        """Returns whether this pair's visits have grown enough to sample its state again."""
        self.steps[0].now += count
        if self.counting.visits_left(state, action) > 0:
            return False
        self.counting.renew(state * self.counting.actions + action)
        self.steps[0].due = self.steps[0].affordable
        return True
