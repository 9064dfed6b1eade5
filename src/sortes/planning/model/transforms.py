"""Building and rearranging `SparseMDP` from Python, with NumPy."""

from typing import Any

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.planning.model.sparse import SparseMDP, fill_expected_next, fill_maxima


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
        np.array([len(counts) - 1]),
    )


def select(model: SparseMDP, choices: Ints, counts: Any, renamed: Ints | None = None) -> SparseMDP:
    """A model of these `choices`, `counts` to a state. Its actions are their numbers in `model`."""
    lengths, indices = outcome_indices(model, choices)
    next_states = (
        model.next_states[indices] if renamed is None else renamed[model.next_states[indices]]
    )
    rewards = model.rewards[choices]
    return assemble(counts, choices, rewards, lengths, next_states, model.probs[indices])


def restrict(model: SparseMDP, available: Any) -> SparseMDP:
    """`select` by a mask, which must leave every state a choice."""
    return select(
        model, np.flatnonzero(available), np.add.reduceat(available, model.first[:-1], dtype=int)
    )


def submodel(model: SparseMDP, states: Bools, available: Bools) -> SparseMDP:
    """`select` for some states, renumbered in order, and their choices that stay among them."""
    choices = np.flatnonzero(available & states[choice_states(model)])
    new_index = np.cumsum(states) - 1
    return select(model, choices, np.bincount(new_index[choice_states(model)[choices]]), new_index)


def markov_chain(model: SparseMDP, policy: Ints) -> SparseMDP:
    """`select` for one choice in each state."""
    return select(model, policy, np.ones_like(policy))


def with_exit(model: SparseMDP, end: int) -> SparseMDP:
    """`model` with one more choice, of no state, that pays nothing and leads to `end`."""
    return model._replace(
        rewards=np.append(model.rewards, 0.0),
        offsets=np.append(model.offsets, model.offsets[-1:] + 1),
        next_states=np.append(model.next_states, np.uint32(end)),
        probs=np.append(model.probs, 1.0),
    )


def with_unit_rewards(model: SparseMDP, available: Bools, end: int) -> SparseMDP:
    """The available choices, each paying 1. A state with none goes to `end`, and pays nothing."""
    counts = np.add.reduceat(available, model.first[:-1], dtype=int)
    choices = np.full(np.maximum(counts, 1).sum(), available.size)
    choices[np.repeat(counts > 0, np.maximum(counts, 1))] = np.flatnonzero(available)
    steps = select(with_exit(model, end), choices, np.maximum(counts, 1))
    steps.rewards[:] = choices < available.size
    return steps


def outcome_indices(model: SparseMDP, choices: Ints) -> tuple[Ints, Ints]:
    """How many outcomes each of `choices` has, and the indices of them all."""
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


def best_rewards(model: SparseMDP) -> Floats:
    """The highest reward of each state."""
    best = np.empty(state_count(model))
    fill_maxima(model.rewards, model.first, best)
    return best


def expected_next(model: SparseMDP, values: Any) -> Floats:
    """The mean of `values` after each choice."""
    out = np.empty(model.rewards.size)
    fill_expected_next(model, np.array(values, np.float64), out)
    return out


def q_values(model: SparseMDP, values: Any, discount: float = 1.0) -> Floats:
    return model.rewards + discount * expected_next(model, values)


def gaps(model: SparseMDP, scores: Floats) -> Floats:
    """How far the score of each choice, such as its Q-value, is below the best of its state."""
    best = np.repeat(np.maximum.reduceat(scores, model.first[:-1]), np.diff(model.first))
    # Where even the best is -inf, all tie.
    out = np.zeros(scores.size)
    np.subtract(best, scores, out=out, where=best != scores)
    return out


def _offsets(lengths: Any) -> Any:
    offsets = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, dtype=np.uint32, out=offsets[1:])
    return offsets
