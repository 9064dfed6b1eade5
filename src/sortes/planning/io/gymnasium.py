"""Reading a model from one of Gymnasium's toy-text environments."""

import re
from typing import Any

import numpy as np

from sortes.core.errors import InputError, import_extra, short_repr
from sortes.planning.model.mdp import MDP
from sortes.planning.model.terminal_states import with_ends


def read_gymnasium(env: Any, **settings: Any) -> MDP:
    """The model in `env.P`, where a state and an action give (chance, next, reward, done) rows."""
    inner = getattr(env := _make(env, settings) if isinstance(env, str) else env, "unwrapped", env)
    if isinstance(getattr(inner, "mdp", None), MDP):
        return inner.mdp  # type: ignore[no-any-return]
    if getattr(inner, "fickle_passenger", False):
        raise InputError("Taxi's table leaves out the fickle passenger, so it cannot be planned")
    try:
        table = inner.P
        listed = np.array(
            [
                (state, action, *outcome)
                for state in range(len(table))
                for action in _keys(table[state])
                for outcome in table[state][action]
            ],
            np.float64,
        )
        state, action, chance, target, reward, done = listed.T
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(
            f"{type(inner).__name__} has no table P of (probability, next state, reward, done), as "
            "Gymnasium's toy-text environments do; sortes.Learner can train on it without one"
        ) from None
    columns = state, action, target, chance, reward
    columns, names = with_ends(columns, done != 0, range(len(table)))
    start = getattr(inner, "initial_state_distrib", None)
    start = 0 if start is None else np.append(start, np.zeros(len(names) - len(table)))
    return MDP.from_outcomes(*columns, start, state_names=names)


def _keys(actions: Any) -> Any:
    return actions.keys() if hasattr(actions, "keys") else range(len(actions))


def _make(name: str, settings: dict[str, Any]) -> Any:
    gymnasium = import_extra("gymnasium", "gym")
    # An id with a colon names a module to import, which a spec from a file must not do.
    if not re.fullmatch(r"[\w./-]{1,200}", name):
        raise InputError(f"{short_repr(name)} is not a Gymnasium id such as FrozenLake-v1")
    try:
        return gymnasium.make(name, **settings)
    except (gymnasium.error.Error, ImportError, KeyError, TypeError) as error:
        raise InputError(f"cannot make {name}: {str(error).partition(' was raised')[0]}") from None
