"""All that a learner has seen of an MDP. A pair is numbered state * actions + action."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled

MAX_PAIRS = 10**6
MAX_ENTRIES = 2**24
_DENSE_ENTRIES = 2**16
_MOST_HINTS = 2**20


@compiled
class TransitionCounts(NamedTuple):
    """Visits, rewards and next states of each pair. Only next states that were seen take room.

    A pair's next states lie side by side, in the order first seen. A row that fills up moves to
    a place twice as long.
    """

    visits: Floats
    reward_means: Floats
    reward_squares: Floats
    """The sum of squared deviations from the mean."""
    next_states: NDArray[np.int32]
    counts: Floats
    starts: Ints
    stops: Ints
    limits: Ints
    """Where each row's room ends. The extra last entry is where free room begins."""
    hints: NDArray[np.int32]
    """A guess at each transition's place in its row, which usually saves a search."""
    states: int
    actions: int

    @classmethod
    def empty(cls, states: int, actions: int, steps: int | None = None) -> Self:
        """With room for `steps` transitions, or for as many as the limits allow."""
        pairs = states * actions
        if pairs > MAX_PAIRS:
            raise InputError(
                f"{states:,} states and {actions:,} actions make more than {MAX_PAIRS:,} pairs"
            )
        dense = pairs * states
        width = states if dense <= _DENSE_ENTRIES else 1
        moves = 0 if width == states else min(3 * dense, 4 * (steps or dense))
        entries = min(pairs * width + moves, MAX_ENTRIES)
        starts = np.arange(pairs) * width
        return cls(
            visits=np.zeros(pairs),
            reward_means=np.zeros(pairs),
            reward_squares=np.zeros(pairs),
            next_states=np.zeros(entries, np.int32),
            counts=np.zeros(entries),
            starts=starts,
            stops=starts.copy(),
            limits=np.append(starts + width, pairs * width),
            hints=np.zeros(min(1 << dense.bit_length(), _MOST_HINTS), np.int32),
            states=states,
            actions=actions,
        )

    def row(self, pair: int) -> range:
        """The places in `next_states` and `counts` that belong to `pair`."""
        return range(self.starts[pair], self.stops[pair])

    def most_moves(self, steps: int | None) -> int:
        """How many different transitions it can come to hold, in a run of `steps`."""
        return min(self.counts.size, self.visits.size * self.states, steps or MAX_ENTRIES)

    def update(self, pair: int, reward: float, next_state: int, times: float = 1.0) -> None:
        """Count the same transition, with the same reward, `times` times."""
        hint = (pair * self.states + next_state) & (self.hints.size - 1)
        entry = self.starts[pair] + self.hints[hint]
        if entry >= self.stops[pair] or self.next_states[entry] != next_state:
            entry = self.place(pair, next_state)
            self.hints[hint] = entry - self.starts[pair]
        self.counts[entry] += times
        self.visits[pair] += times
        surprise = reward - self.reward_means[pair]
        self.reward_means[pair] += surprise * (times / self.visits[pair])
        self.reward_squares[pair] += times * surprise * (reward - self.reward_means[pair])

    def fill_tallies(self, pair: int, prior: float, out: Floats) -> None:
        """Set `out[state]` to `prior` plus the number of moves from `pair` to that state."""
        for state in range(out.size):
            out[state] = prior
        for entry in self.row(pair):
            out[self.next_states[entry]] += self.counts[entry]

    @compiled(inline=False)
    def place(self, pair: int, next_state: int) -> int:
        """The entry of a transition, made if it is new."""
        for entry in self.row(pair):
            if self.next_states[entry] == next_state:
                return entry
        if self.stops[pair] == self.limits[pair]:
            start, size, free = self.starts[pair], len(self.row(pair)), self.limits[-1]
            end = free + min(2 * size, self.states)
            if end > self.counts.size:
                raise InputError("there are too many different transitions to keep count of")
            for offset in range(size):
                self.next_states[free + offset] = self.next_states[start + offset]
                self.counts[free + offset] = self.counts[start + offset]
            self.starts[pair], self.stops[pair] = free, free + size
            self.limits[pair] = self.limits[-1] = end
        entry = int(self.stops[pair])
        self.next_states[entry] = next_state
        self.stops[pair] += 1
        return entry
