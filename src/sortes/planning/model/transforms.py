"""Building and rearranging `Choices` from Python, with NumPy."""

from typing import Any

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.planning.model.sparse import Choices, look_ahead


def assemble(
    counts: Any, actions: Any, rewards: Any, lengths: Any, targets: Any, chances: Any
) -> Choices:
    """From the number of choices of each state, and of outcomes of each choice."""
    return Choices(
        _offsets(counts),
        np.ascontiguousarray(actions, np.int64),
        np.ascontiguousarray(rewards, np.float64),
        _offsets(lengths),
        np.ascontiguousarray(targets, np.uint32),
        np.ascontiguousarray(chances, np.float64),
        np.zeros(0),
        np.zeros(0),
        np.array([len(lengths)]),
    )


def select(model: Choices, choices: Ints, counts: Any, renamed: Ints | None = None) -> Choices:
    """A model of these `choices`, `counts` to a state. Its actions are their numbers in `model`."""
    lengths, places = outcomes_of(model, choices)
    targets = model.targets[places] if renamed is None else renamed[model.targets[places]]
    rewards = model.rewards[choices]
    return assemble(counts, choices, rewards, lengths, targets, model.chances[places])


def restrict(model: Choices, usable: Any) -> Choices:
    """`select` by a mask, which must leave every state a choice."""
    return select(
        model, np.flatnonzero(usable), np.add.reduceat(usable, model.first[:-1], dtype=int)
    )


def with_exit(model: Choices, end: int) -> Choices:
    """`model` with one more choice, of no state, that pays nothing and leads to `end`."""
    return model._replace(
        rewards=np.append(model.rewards, 0.0),
        offsets=np.append(model.offsets, model.offsets[-1:] + 1),
        targets=np.append(model.targets, np.uint32(end)),
        chances=np.append(model.chances, 1.0),
    )


def timed(model: Choices, usable: Bools, end: int) -> Choices:
    """The usable choices, each paying 1. A state with none goes to `end`, and pays nothing."""
    counts = np.add.reduceat(usable, model.first[:-1], dtype=int)
    choices = np.full(np.maximum(counts, 1).sum(), usable.size)
    choices[np.repeat(counts > 0, np.maximum(counts, 1))] = np.flatnonzero(usable)
    steps = select(with_exit(model, end), choices, np.maximum(counts, 1))
    steps.rewards[:] = choices < usable.size
    return steps


def outcomes_of(model: Choices, choices: Ints) -> tuple[Ints, Ints]:
    """How many outcomes each of `choices` has, and the places of them all."""
    starts = model.offsets[choices].astype(np.int64)
    lengths = model.offsets[choices + 1] - starts
    return lengths, ranges(starts, lengths)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """All of range(start, start + length), end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def size_of(model: Choices) -> int:
    return model.first.size - 1


def owners(model: Choices) -> Ints:
    """The state of each choice."""
    return np.repeat(np.arange(size_of(model)), np.diff(model.first))


def ahead(model: Choices, values: Any) -> Floats:
    """The mean of `values` after each choice."""
    out = np.empty(model.rewards.size)
    look_ahead(model, np.array(values, np.float64), out)
    return out


def shortfalls(model: Choices, worth: Floats) -> Floats:
    """How far the `worth` of each choice is below the best of its state."""
    best: Floats = np.maximum.reduceat(worth, model.first[:-1])
    return np.repeat(best, np.diff(model.first)) - worth


def _offsets(lengths: Any) -> Any:
    offsets = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, dtype=np.uint32, out=offsets[1:])
    return offsets
