"""How well each state is known."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.posteriors.mdp.transition_counts import TransitionCounts

KNOWN, UNSEEN, BEST = range(3)


@compiled
class Atlas(NamedTuple):
    """All but `visits` are as of the last plan."""

    visits: Floats
    untried: Bools
    """Whether the state has an action that was never taken."""
    known: Ints
    """The states with no such action."""
    unseen: Ints
    marks: Ints
    """The lengths of those two lists, and the known state of highest value."""
    fewest_visits: Floats

    @classmethod
    def of(cls, states: int) -> Self:
        known, unseen, marks = (np.zeros(size, np.int64) for size in (states, states, 3))
        return cls(np.zeros(states), np.ones(states, np.bool_), known, unseen, marks, np.zeros(1))

    @compiled(inline=False)
    def survey(self, counts: TransitionCounts, allowed: Bools, values: Floats) -> None:
        known = unseen = best = 0
        self.fewest_visits[0] = math.inf
        for state in range(counts.states):
            self.untried[state] = False
            for action in range(counts.actions):
                if allowed[state, action] and counts.visits[state * counts.actions + action] == 0:
                    self.untried[state] = True
            if self.visits[state] == 0:
                self.unseen[unseen] = state
                unseen += 1
                continue
            self.fewest_visits[0] = min(self.fewest_visits[0], self.visits[state])
            if not self.untried[state]:
                best = state if known == 0 or values[state] > values[best] else best
                self.known[known] = state
                known += 1
        self.marks[KNOWN], self.marks[UNSEEN], self.marks[BEST] = known, unseen, best


@compiled(inline=False)
def best_neighbour(counts: TransitionCounts, state: int, values: Floats) -> int:
    """Among `state` and those that any of its actions has led to."""
    best = state
    for pair in range(state * counts.actions, (state + 1) * counts.actions):
        for entry in counts.row(pair):
            if values[counts.next_states[entry]] > values[best]:
                best = counts.next_states[entry]
    return best
