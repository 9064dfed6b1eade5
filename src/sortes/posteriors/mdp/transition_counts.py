"""All that an agent has seen of an MDP. A pair is numbered state * actions + action."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled

MAX_PAIRS = 10**6
MAX_ENTRIES = 2**24
_DENSE_ENTRIES = 2**16
_MAX_HINTS = 2**20


@compiled
class TransitionCounts(NamedTuple):
    """Visits, rewards and next states of each pair. Only next states that were seen are stored.

    A pair's next states lie side by side, in the order first seen. A row that fills up is
    moved to one twice as long.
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
    """Where each row's capacity ends. The extra last entry is where the free entries begin."""
    hints: NDArray[np.int32]
    """A guess at each transition's index in its row, which usually saves a search."""
    states: int
    actions: int

    @classmethod
    def create(cls, states: int, actions: int, steps: int | None = None) -> Self:
        """With capacity for `steps` transitions, or for as many as the limits allow."""
        pairs = checks.integer("states", states, 1) * checks.integer("actions", actions, 1)
        if pairs > MAX_PAIRS:
            raise InputError(
                f"{states:,} states and {actions:,} actions make more than {MAX_PAIRS:,} pairs"
            )
        dense = pairs * states
        width = states if dense <= _DENSE_ENTRIES else 1
        spare = 0 if width == states else min(3 * dense, 4 * (steps or dense))
        entries = min(pairs * width + spare, MAX_ENTRIES)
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
            hints=np.zeros(min(1 << dense.bit_length(), _MAX_HINTS), np.int32),
            states=states,
            actions=actions,
        )

    def pair(self, state: int, action: int) -> int:
        return state * self.actions + action

    def steps(self) -> float:
        """The visits of all pairs together."""
        total = 0.0
        for pair in range(self.visits.size):
            total += self.visits[pair]
        return total

    def row(self, pair: int) -> range:
        """The entries of `next_states` and `counts` that belong to `pair`."""
        return range(self.starts[pair], self.stops[pair])

    def max_transitions(self, steps: int | None) -> int:
        """How many different transitions it can come to hold, in a run of `steps`."""
        return min(self.counts.size, self.visits.size * self.states, steps or MAX_ENTRIES)

    def update(self, pair: int, reward: float, next_state: int, count: float = 1.0) -> None:
        """Count the same transition, with the same reward, `count` times."""
        # Unsigned indexes spare the test for a negative one, which every step would pay for.
        row, hint = (
            np.uint64(pair),
            np.uint64((pair * self.states + next_state) & (self.hints.size - 1)),
        )
        entry = np.uint64(self.starts[row] + self.hints[hint])
        if np.int64(entry) >= self.stops[row] or self.next_states[entry] != next_state:
            found = self.entry(pair, next_state)
            entry, self.hints[hint] = np.uint64(found), found - self.starts[row]
        self.counts[entry] += count
        self.visits[row] += count
        error = reward - self.reward_means[row]
        self.reward_means[row] += error * (count / self.visits[row])
        self.reward_squares[row] += count * error * (reward - self.reward_means[row])

    def observe(
        self, pair: int, reward: float, next_state: int, count: float, sum_sq_dev: float
    ) -> None:
        """As `count` updates, whose rewards have this mean and sum of squared deviations."""
        self.update(pair, reward, next_state, count)
        self.reward_squares[pair] += sum_sq_dev

    def fill_counts(self, pair: int, prior: float, out: Floats) -> None:
        """Set `out[state]` to `prior` plus the number of transitions from `pair` to that state."""
        for state in range(out.size):
            out[state] = prior
        for entry in self.row(pair):
            out[self.next_states[entry]] += self.counts[entry]

    @compiled(inline=False)
    def entry(self, pair: int, next_state: int) -> int:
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

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """The rows end to end, without their spare capacity."""
        entries = _entries(self.starts, self.stops)
        return {
            "pairs": np.array([self.visits, self.reward_means, self.reward_squares]),
            "sizes": self.stops - self.starts,
            "next_states": self.next_states[entries],
            "counts": self.counts[entries],
        }

    def load_state_dict(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        sizes, next_states = (arrays[name].astype(np.int64) for name in ("sizes", "next_states"))
        if sizes.sum(dtype=float) != next_states.size:
            raise ValueError("the rows do not fit their sizes")
        pairs = np.repeat(np.arange(self.visits.size), sizes.reshape(self.visits.shape))
        transitions = np.ravel_multi_index((pairs, next_states), (self.visits.size, self.states))
        if np.unique(transitions).size < transitions.size:
            raise ValueError("a transition is listed twice")
        moved = np.flatnonzero(sizes > self.limits[:-1] - self.starts)
        ends = self.limits[-1] + sizes[moved].cumsum()
        self.starts[moved], self.limits[moved] = ends - sizes[moved], ends
        self.stops[:], self.limits[-1] = self.starts + sizes, self.limits.max()
        entries = _entries(self.starts, self.stops)
        self.next_states[entries], self.counts[entries] = next_states, arrays["counts"]
        self.visits[:], self.reward_means[:], self.reward_squares[:] = arrays["pairs"]


def _entries(starts: Ints, stops: Ints) -> Ints:
    """Those of every row, in the order of the pairs."""
    sizes = stops - starts
    entries: Ints = np.repeat(stops - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    return entries
