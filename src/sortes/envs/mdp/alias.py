"""Drawing an MDP's outcomes in constant time, by Walker's alias method."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints, Words, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled, kernel
from sortes.numerics.random.rng import Rng
from sortes.planning.model.mdp import MDP
from sortes.planning.model.sparse import Indices, SparseMDP

# Probabilities are drawn to within 2**-40, about 1e-12, which leaves 24 bits for the slot.
_BITS = np.uint64(40)
_ONE = np.uint64(1) << _BITS
MAX_OUTCOMES = 2**24


@compiled
class AliasTables(NamedTuple):
    """A row has equally likely slots. Slot k gives side 2k, or 2k + 1 beyond cuts[k]."""

    offsets: Indices
    cuts: Words
    next_states: Indices
    rewards: Floats

    @classmethod
    def create(cls, mdp: MDP) -> Self:
        """A row for each state and action, and a last one for the start distribution."""
        model, starts = mdp.choices, np.flatnonzero(mdp.start)
        lengths = np.append(mdp.tabulate(np.diff(model.offsets), 0), starts.size)
        if lengths.max() > MAX_OUTCOMES:
            raise InputError(f"an action may have at most {MAX_OUTCOMES:,} outcomes in a run")
        offsets = np.append(0, np.cumsum(lengths)).astype(np.uint32)
        probs = np.append(model.probs, mdp.start[starts])
        next_states = np.append(model.next_states, starts.astype(np.uint32))
        rewards = np.append(mdp.outcome_rewards(), np.zeros(starts.size))
        cuts, sides = np.empty(probs.size, np.uint64), np.empty(2 * probs.size, np.uint32)
        _pair_up(offsets, probs, cuts, sides, np.empty(lengths.max(), np.int64))
        return cls(
            frozen(offsets), frozen(cuts), frozen(next_states[sides]), frozen(rewards[sides])
        )

    @classmethod
    def to_refill(cls, model: SparseMDP) -> Self:
        """Blank tables for a dense model, whose start is state 0."""
        slots = model.probs.size + 1
        offsets = frozen(np.append(model.offsets, slots).astype(np.uint32))
        cuts, next_states = np.zeros(slots, np.uint64), np.zeros(2 * slots, np.uint32)
        return cls(offsets, cuts, next_states, np.zeros(2 * slots))

    @compiled(inline=False)
    def refill(self, model: SparseMDP) -> None:
        """Follow new probabilities and rewards in the model that `to_refill` was given."""
        probs, sides = model.probs.copy(), np.empty(2 * model.probs.size, np.uint32)
        _pair_up(model.offsets, probs, self.cuts, sides, np.empty(model.first.size, np.int64))
        for pair in range(model.rewards.size):
            for side in range(2 * model.offsets[pair], 2 * model.offsets[pair + 1]):
                self.next_states[side] = model.next_states[sides[side]]
                self.rewards[side] = model.rewards[pair]

    def sides(self, row: int) -> range:
        """A row's indexes in `next_states` and `rewards`."""
        return range(2 * np.int64(self.offsets[row]), 2 * np.int64(self.offsets[row + 1]))

    def weight(self, side: int) -> float:
        """In proportion to the probability that `draw` gives this side of its row."""
        cut = self.cuts[side // 2]
        return float(_ONE - cut if side % 2 else cut)

    def draw(self, row: int, rng: Rng) -> int:
        """An index in `next_states` and `rewards`."""
        # Each step waits for this, so it is in fixed point, with unsigned indices.
        first, last = self.offsets[np.uint64(row)], self.offsets[np.uint64(row + 1)]
        point = np.uint64(np.int64(rng.uniform() * _ONE)) * (last - first)
        slot = first + (point >> _BITS)
        return slot + slot + np.uint64(point % _ONE >= self.cuts[slot])  # type: ignore[no-any-return]


@kernel
def _pair_up(offsets: Indices, probs: Floats, cuts: Words, sides: Indices, short: Ints) -> None:
    """Top up each slot that is short of 1 from one that has more. It overwrites `probs`."""
    for row in range(offsets.size - 1):
        first, last, count = offsets[row], offsets[row + 1], 0
        for slot in range(first, last):
            probs[slot] *= last - first
            sides[2 * slot] = sides[2 * slot + 1] = slot
            if probs[slot] < 1:
                short[count] = slot
                count += 1
        for donor in range(first, last):
            while probs[donor] >= 1 and count:
                slot = short[count - 1]
                sides[2 * slot + 1] = donor
                probs[donor] -= 1 - probs[slot]
                if probs[donor] < 1:
                    short[count - 1] = donor
                else:
                    count -= 1
        for slot in range(first, last):
            cuts[slot] = np.ceil(min(max(probs[slot], 0.0), 1.0) * _ONE)
