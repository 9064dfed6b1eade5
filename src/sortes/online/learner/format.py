"""How a saved learner lists what each state-action pair has done."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

import sortes
from sortes.core import checks
from sortes.core.labels import Labels, from_json, to_json
from sortes.online.learner.engine import END, PairCounts
from sortes.posteriors.mdp.transition_counts import MAX_PAIRS

# Above any count that calls of `observe` could add up to.
_MAX_SAVED = 2**80


def write_pairs(
    pairs: Iterable[PairCounts], states: Labels, actions: Labels, low: float, high: float
) -> list[dict[str, Any]]:
    # END is the last index, and is written as null.
    state_names, action_names = [*to_json(states.names), None], to_json(actions.names)
    return [
        {
            "state": state_names[state],
            "action": None if state == END else action_names[action],
            # Rounding can take a mean just outside the range.
            "mean_reward": 0.0 if state == END else min(max(mean, low), high),
            "reward_squares": sum_sq_dev,
            "next": [[state_names[index], times] for index, times in next_states.items()],
        }
        for state, action, mean, sum_sq_dev, next_states in pairs
    ]


def read_pairs(
    saved: Any,
    states: Labels,
    check_pair: Callable[[Any, Any], tuple[int, int]],
    check_reward: Callable[[Any], float],
) -> Iterator[PairCounts]:
    for pair in checks.listed("pairs", saved, MAX_PAIRS):
        next_states: dict[int, float] = {}
        for name, times in pair["next"]:
            index = END if name is None else states.index(from_json(name))
            count = checks.integer("a count", times, 1, _MAX_SAVED)
            next_states[index] = next_states.get(index, 0.0) + count
        most = 1e250 if next_states else 0
        sum_sq_dev = checks.number("reward_squares", pair["reward_squares"], 0, most)
        if pair["state"] is None:
            next_states.pop(END, None)
            yield PairCounts(END, 0, 0.0, 0.0, next_states)
        else:
            state, action = check_pair(from_json(pair["state"]), from_json(pair["action"]))
            mean = check_reward(pair["mean_reward"])
            yield PairCounts(state, action, mean, sum_sq_dev, next_states)


def basis(contents: dict[str, Any], can_observe: bool) -> bytes:
    """What the saved state follows from. Another release starts from the counts, if it can."""
    release = sortes.__version__ if can_observe else None
    keys = "agent", "available", "reward_range", "discount"
    numbers = [
        number
        for pair in contents["pairs"]
        for number in (pair["mean_reward"], *(times for _, times in pair["next"]))
    ]
    settings = release, *map(contents.get, keys)
    return repr(settings).encode() + np.array(numbers, np.float64).tobytes()
