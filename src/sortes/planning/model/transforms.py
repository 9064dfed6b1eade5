"""Building and rearranging `SparseMDP` from Python, with NumPy."""

from typing import Any

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.planning.model.sparse import SparseMDP, look_ahead


def assemble(
    counts: Any, actions: Any, rewards: Any, lengths: Any, next_states: Any, probs: Any
) -> SparseMDP:
    """From the number of choices of each state, and of outcomes of each choice."""
    return SparseMDP(
        _offsets(counts),
        np.ascontiguousarray(actions, np.int64),
        np.ascontiguousarray(rewards, np.float64),
        _offsets(lengths),
        np.ascontiguousarray(next_states, np.uint32),
        np.ascontiguousarray(probs, np.float64),
        np.zeros(0),
        np.zeros(0),
        np.array([len(lengths)]),
    )


def select(model: SparseMDP, choices: Ints, counts: Any, renamed: Ints | None = None) -> SparseMDP:
    """A model of these `choices`, `counts` to a state. Its actions are their numbers in `model`."""
    lengths, places = outcomes_of(model, choices)
    next_states = (
        model.next_states[places] if renamed is None else renamed[model.next_states[places]]
    )
    rewards = model.rewards[choices]
    return assemble(counts, choices, rewards, lengths, next_states, model.probs[places])


def restrict(model: SparseMDP, usable: Any) -> SparseMDP:
    """`select` by a mask, which must leave every state a choice."""
    return select(
        model, np.flatnonzero(usable), np.add.reduceat(usable, model.first[:-1], dtype=int)
    )


def with_exit(model: SparseMDP, end: int) -> SparseMDP:
    """`model` with one more choice, of no state, that pays nothing and leads to `end`."""
    return model._replace(
        rewards=np.append(model.rewards, 0.0),
        offsets=np.append(model.offsets, model.offsets[-1:] + 1),
        next_states=np.append(model.next_states, np.uint32(end)),
        probs=np.append(model.probs, 1.0),
    )


def timed(model: SparseMDP, usable: Bools, end: int) -> SparseMDP:
    """The usable choices, each paying 1. A state with none goes to `end`, and pays nothing."""
    counts = np.add.reduceat(usable, model.first[:-1], dtype=int)
    choices = np.full(np.maximum(counts, 1).sum(), usable.size)
    choices[np.repeat(counts > 0, np.maximum(counts, 1))] = np.flatnonzero(usable)
    steps = select(with_exit(model, end), choices, np.maximum(counts, 1))
    steps.rewards[:] = choices < usable.size
    return steps


def outcomes_of(model: SparseMDP, choices: Ints) -> tuple[Ints, Ints]:
    """How many outcomes each of `choices` has, and the places of them all."""
    starts = model.offsets[choices].astype(np.int64)
    lengths = model.offsets[choices + 1] - starts
    return lengths, ranges(starts, lengths)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """All of range(start, start + length), end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def state_count(model: SparseMDP) -> int:
    return model.first.size - 1


def choice_states(model: SparseMDP) -> Ints:
    """The state of each choice."""
    return np.repeat(np.arange(state_count(model)), np.diff(model.first))


def expected_next(model: SparseMDP, values: Any) -> Floats:
    """The mean of `values` after each choice."""
    out = np.empty(model.rewards.size)
    look_ahead(model, np.array(values, np.float64), out)
    return out


def gaps(model: SparseMDP, worth: Floats) -> Floats:
    """How far the `worth` of each choice is below the best of its state."""
    best: Floats = np.maximum.reduceat(worth, model.first[:-1])
    return np.repeat(best, np.diff(model.first)) - worth


def _offsets(lengths: Any) -> Any:
    offsets = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, dtype=np.uint32, out=offsets[1:])
    return offsets
