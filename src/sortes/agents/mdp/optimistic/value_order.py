"""States in order of value, which is what the best law in a confidence set depends on."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class Ranking(NamedTuple):
    """Orders change little between sweeps, so each is kept, and mended by insertion."""

    states: Ints
    """From the highest value down."""
    ranks: Ints
    values: Floats
    """By rank."""
    sums: Floats
    """sums[k] is the total of the k highest values."""
    entries: Ints
    """Each row of the counts, as its entries in order of rank."""

    @classmethod
    def over(cls, counts: TransitionCounts) -> Self:
        size = counts.states
        entries = np.zeros(counts.next_states.size, np.int64)
        return cls(np.arange(size), np.arange(size), np.zeros(size), np.zeros(size + 1), entries)

    def admit(self, counts: TransitionCounts, pair: int) -> None:
        """Call when a pair has been visited since the last `sort`: its row may be new."""
        for entry in counts.row(pair):
            self.entries[entry] = entry

    def rank(self, counts: TransitionCounts, entry: int) -> int:
        return int(self.ranks[counts.next_states[entry]])

    @compiled(inline=False)
    def sort(self, counts: TransitionCounts, values: Floats) -> None:
        for i in range(1, values.size):
            state, slot = self.states[i], i
            while slot > 0 and values[self.states[slot - 1]] < values[state]:
                self.states[slot] = self.states[slot - 1]
                slot -= 1
            self.states[slot] = state
        for rank in range(values.size):
            self.ranks[self.states[rank]] = rank
            self.values[rank] = values[self.states[rank]]
            self.sums[rank + 1] = self.sums[rank] + self.values[rank]
        for pair in range(counts.visits.size):
            start = counts.starts[pair]
            for i in range(start + 1, counts.stops[pair]):
                entry, slot = self.entries[i], i
                rank = self.rank(counts, entry)
                while slot > start and self.rank(counts, self.entries[slot - 1]) > rank:
                    self.entries[slot] = self.entries[slot - 1]
                    slot -= 1
                self.entries[slot] = entry
