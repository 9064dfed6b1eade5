"""Drawing an MDP's outcomes in constant time, by Walker's alias method."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints, Words, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled, kernel
from sortes.numerics.random.rng import Rng
from sortes.planning.model.mdp import MDP
from sortes.planning.model.sparse import Indices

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
        cuts = np.append(model.probs, mdp.start[starts]) * np.repeat(lengths, lengths)
        sides = np.arange(cuts.size, dtype=np.uint32).repeat(2)
        _pair_up(offsets, cuts, sides, np.empty(lengths.max(), np.int64))
        next_states = np.append(model.next_states, starts.astype(np.uint32))
        rewards = np.append(mdp.outcome_rewards(), np.zeros(starts.size))
        fixed = np.ceil(cuts.clip(0, 1) * _ONE).astype(np.uint64)
        return cls(
            frozen(offsets), frozen(fixed), frozen(next_states[sides]), frozen(rewards[sides])
        )

    def draw(self, row: int, rng: Rng) -> int:
        """An index in `next_states` and `rewards`."""
        # Each step waits for this, so it is in fixed point, with unsigned indices.
        first, last = self.offsets[np.uint64(row)], self.offsets[np.uint64(row + 1)]
        point = np.uint64(np.int64(rng.uniform() * _ONE)) * (last - first)
        slot = first + (point >> _BITS)
        return slot + slot + np.uint64(point % _ONE >= self.cuts[slot])  # type: ignore[no-any-return]


@kernel
def _pair_up(offsets: Indices, cuts: Floats, sides: Indices, short: Ints) -> None:
    """Top up each slot that is short of 1 from one that has more."""
    for row in range(offsets.size - 1):
        count = 0
        for slot in range(offsets[row], offsets[row + 1]):
            if cuts[slot] < 1:
                short[count] = slot
                count += 1
        for donor in range(offsets[row], offsets[row + 1]):
            while cuts[donor] >= 1 and count:
                slot = short[count - 1]
                sides[2 * slot + 1] = donor
                cuts[donor] -= 1 - cuts[slot]
                if cuts[donor] < 1:
                    short[count - 1] = donor
                else:
                    count -= 1
