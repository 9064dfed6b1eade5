"""States in order of value, which is what the best plausible distribution depends on."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class ValueOrder(NamedTuple):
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
    stops: Ints
    """Where each row ended when its entries were listed."""

    @classmethod
    def create(cls, counts: TransitionCounts) -> Self:
        size = counts.states
        entries = np.zeros(counts.next_states.size, np.int64)
        return cls(
            np.arange(size),
            np.arange(size),
            np.zeros(size),
            np.zeros(size + 1),
            entries,
            counts.stops.copy(),
        )

    def follow(self, counts: TransitionCounts) -> None:
        """List anew the entries of each row that has grown."""
        for pair in range(self.stops.size):
            if self.stops[pair] != counts.stops[pair]:
                self.stops[pair] = counts.stops[pair]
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
