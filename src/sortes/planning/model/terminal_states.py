"""Models in which a transition may end the episode."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.labels import Label

Columns = tuple[Ints, Ints, Ints, Floats, Floats]


def with_terminal_state(
    columns: Columns, done: Bools, names: Sequence[Label]
) -> tuple[Columns, Any]:
    """Outcomes and state names after which a transition that is `done` earns nothing more.

    Unless its next state is an end already, it leads to a new last state, which is one.
    """
    state, action, next_state, prob, reward = columns
    goes_on = np.isin(next_state, state[(next_state != state) | (reward != 0)])
    if not (done & goes_on).any():
        return columns, names
    end, actions = len(names), np.arange(action.max() + 1)
    ended = state, action, np.where(done & goes_on, end, next_state), prob, reward
    names = range(end + 1) if isinstance(names, range) else [*names, "(end)"]
    return with_self_loops(ended, np.array([end]), actions), names


def with_self_loops(columns: Columns, ends: Ints, actions: Ints) -> Columns:
    """Add outcomes by which each of `actions` stays in each of `ends`, for nothing."""
    loops = np.broadcast_arrays(ends[:, np.newaxis], actions, ends[:, np.newaxis], 1.0, 0.0)
    return tuple(map(np.append, columns, loops))  # type: ignore[return-value]
