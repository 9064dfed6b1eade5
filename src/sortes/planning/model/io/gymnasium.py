"""Reading a model from one of Gymnasium's toy-text environments."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sortes.core.errors import InputError, import_extra, short_repr
from sortes.planning.model.terminal_states import with_terminal_state
from sortes.planning.model.validation import CheckedModel, from_columns

# The methods of Gymnasium's plain `Wrapper`, and of those that limit, check, record or draw.
_PASSIVE = re.compile(r"gymnasium\.(core\.Wrapper|wrappers\.common|wrappers\.rendering)\.")


def read_gymnasium(env: Any) -> CheckedModel:
    """The model in `env.P[state][action]`, a list of (probability, next state, reward, done)."""
    if getattr(env, "fickle_passenger", False):
        raise InputError("Taxi's table leaves out the fickle passenger, so it cannot be planned")
    try:
        table = env.P
        states = _in_order(_keys(table))
        actions = _in_order({action for state in states for action in _keys(table[state])})
        state_index = {state: i for i, state in enumerate(states)}
        listed = np.array(
            [
                (state_index[state], actions.index(action), state_index[after], prob, *rest)
                for state in states
                for action in _keys(table[state])
                for prob, after, *rest in table[state][action]
            ],
            np.float64,
        )
        state, action, next_state, probability, reward, done = listed.T
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(
            f"{type(env).__name__} has no table P of (probability, next state, reward, done), as "
            "Gymnasium's toy-text environments do; sortes.Learner can train on it without one"
        ) from None
    columns = state, action, next_state, probability, reward
    columns, names = with_terminal_state(columns, done != 0, states)
    start = getattr(env, "initial_state_distrib", None)
    start = 0 if start is None else np.append(start, np.zeros(len(names) - len(states)))
    return from_columns(*columns, names, actions).checked(start)


def altering_layer(env: Any) -> str | None:
    """The name of a wrapper, or of a toy-text subclass, whose steps may not follow the table."""

    def methods(layer: type[Any]) -> list[str]:
        return [f"{m.__module__}.{m.__qualname__}" for m in (layer.step, layer.reset)]

    while env is not getattr(env, "unwrapped", env):
        if not all(map(_PASSIVE.match, methods(type(env)))):
            return type(env).__name__
        env = env.env
    toy_text = [cls for cls in type(env).__mro__ if cls.__module__.startswith("gymnasium.envs.")]
    return type(env).__name__ if toy_text and methods(toy_text[0]) != methods(type(env)) else None


def make_env(name: str, **settings: Any) -> Any:
    gymnasium = import_extra("gymnasium", "gym")
    # An id with a colon names a module to import, which a spec from a file must not do.
    if not re.fullmatch(r"[\w./-]{1,200}", name):
        raise InputError(f"{short_repr(name)} is not a Gymnasium id such as FrozenLake-v1")
    try:
        return gymnasium.make(name, **settings)
    except (gymnasium.error.Error, ImportError, KeyError, TypeError) as error:
        raise InputError(f"cannot make {name}: {str(error).partition(' was raised')[0]}") from None


def _keys(table: Any) -> Any:
    return table.keys() if isinstance(table, Mapping) else range(len(table))


def _in_order(keys: Any) -> Sequence[Any]:
    """A space may start at any number, so keys are names unless they count from 0."""
    names = sorted(keys)
    return range(len(names)) if names == list(range(len(names))) else names
