"""Where groups of pairs have led, which is the prior's guide to where one of them may lead."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.jit import compiled
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# A pair belongs to one pool of each kind: the next states of its state, those of its action, and
# the displacements of its action.
KINDS = 3
BY_STATE, BY_ACTION, BY_DISPLACEMENT = range(KINDS)
# A pool lists its likeliest outcomes, and the prior spreads the rest over all states. In a very
# large model it lists fewer, so that pairs times outcomes stay near a limit.
_MIN_OUTCOMES, _MAX_OUTCOMES, _OUTCOMES_OF_ALL_PAIRS = 4, 64, 2**21
# Coordinates are not used if the states fill less than this share of the box around them.
_MIN_FILL = 1 / 8


@compiled
class Pools(NamedTuple):
    """A row for each pool holds its likeliest outcomes, in falling order of probability."""

    keys: Ints
    """An outcome's key is the position of the next state, plus the pool's `offset`."""
    probs: Floats
    positions: Ints
    """The states laid out on a line, so that equal displacements are equal distances."""
    state_at: Ints
    """The state at each position, or -1."""
    actions: int

    @classmethod
    def create(cls, states: int, actions: int, coordinates: Floats | None) -> Self:
        positions = _positions(states, coordinates)
        state_at = np.full(positions.max() + 1, -1)
        state_at[positions] = np.arange(states)
        outcomes = max(_OUTCOMES_OF_ALL_PAIRS // (states * actions), _MIN_OUTCOMES)
        shape = states + 2 * actions, min(outcomes, _MAX_OUTCOMES, 2 * state_at.size)
        keys = np.zeros(shape, np.int64)
        return cls(keys, np.zeros(shape), frozen(positions), frozen(state_at), actions)

    def row(self, kind: int, state: int, action: int) -> int:
        if kind == BY_STATE:
            return state
        return self.positions.size + (kind - 1) * self.actions + action

    def offset(self, kind: int, state: int) -> int:
        return int(self.state_at.size - self.positions[state]) if kind == BY_DISPLACEMENT else 0

    def next_state(self, kind: int, state: int, key: int) -> int:
        """A displacement that leads to no state is taken to be blocked."""
        position = key - self.offset(kind, state)
        if 0 <= position < self.state_at.size and self.state_at[position] >= 0:
            return int(self.state_at[position])
        return state

    @compiled(inline=False)
    def fit(
        self, counts: TransitionCounts, weights: Floats, anywhere: Floats, predictions: Floats
    ) -> None:
        """Pool the counts, of which each has the weight of its pair.

        `predictions[kind, entry]` becomes the probability that the pool's other pairs give to that
        transition. Each pool also holds one pseudo-transition, which leads `anywhere`.
        """
        mass, pairs = np.zeros(2 * self.state_at.size), counts.visits.size
        for kind in range(KINDS):
            for group in range(counts.states if kind == BY_STATE else self.actions):
                first = group * self.actions if kind == BY_STATE else group
                stop = first + self.actions if kind == BY_STATE else pairs
                members = range(first, stop, 1 if kind == BY_STATE else self.actions)

                total = 1.0
                for pair in members:
                    total += weights[pair] * counts.visits[pair]
                    offset = self.offset(kind, pair // self.actions)
                    for entry in counts.row(pair):
                        key = self.positions[counts.next_states[entry]] + offset
                        mass[key] += weights[pair] * counts.counts[entry]
                for pair in members:
                    others = max(total - weights[pair] * counts.visits[pair], 1.0)
                    offset = self.offset(kind, pair // self.actions)
                    for entry in counts.row(pair):
                        next_state = counts.next_states[entry]
                        own = weights[pair] * counts.counts[entry]
                        theirs = max(mass[self.positions[next_state] + offset] - own, 0.0)
                        predictions[kind, entry] = (theirs + anywhere[next_state]) / others

                row = self.row(kind, group, group)
                for rank in range(self.probs.shape[1]):
                    self.probs[row, rank] = 0.0
                for pair in members:
                    offset = self.offset(kind, pair // self.actions)
                    for entry in counts.row(pair):
                        key = self.positions[counts.next_states[entry]] + offset
                        self.insert(row, key, mass[key] / total)
                        mass[key] = 0.0

    def insert(self, row: int, key: int, prob: float) -> None:
        """Put an outcome in its rank, unless it is less likely than all of a full row."""
        rank = self.probs.shape[1] - 1
        if prob <= self.probs[row, rank]:
            return
        while rank > 0 and self.probs[row, rank - 1] < prob:
            self.probs[row, rank] = self.probs[row, rank - 1]
            self.keys[row, rank] = self.keys[row, rank - 1]
            rank -= 1
        self.probs[row, rank], self.keys[row, rank] = prob, key

    def state_dict(self) -> dict[str, Any]:
        return {"keys": self.keys, "probs": self.probs}

    def load_state_dict(self, arrays: Mapping[str, Any]) -> None:
        """Any key is safe, since `next_state` checks it."""
        self.keys[:], self.probs[:] = arrays["keys"], arrays["probs"]


def _positions(states: int, coordinates: Floats | None) -> Ints:
    """The row-major index in the grid of the coordinates. States that have none come last."""
    positions = np.arange(states)
    if coordinates is None:
        return positions
    located = ~np.isnan(coordinates).any(axis=1)
    ranks = [np.unique(axis, return_inverse=True)[1] for axis in coordinates[located].T]
    shape = [int(axis.max(initial=0)) + 1 for axis in ranks]
    if _MIN_FILL * math.prod(shape) > states:
        return positions
    positions[located] = np.ravel_multi_index(ranks, shape)
    positions[~located] = math.prod(shape) + np.arange(states - located.sum())
    return positions
