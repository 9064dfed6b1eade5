"""Gymnasium's finite spaces as lists of names, and training on a live environment."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np

from sortes.core import checks, text
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, import_extra, short_repr
from sortes.core.labels import Label
from sortes.core.report import Report


class Trainable(Protocol):
    @property
    def states(self) -> tuple[Label, ...]: ...
    @property
    def actions(self) -> tuple[Label, ...]: ...
    def act(self, state: Label) -> Label: ...
    def update(
        self, state: Label, action: Label, reward: float, next_state: Any, *, ended: bool = False
    ) -> None: ...


@dataclass(frozen=True, eq=False)
class Training(Report):
    steps: int
    total_reward: float
    returns: Floats
    """The total reward of each episode that ended or was cut short by the environment."""

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "returns": self.returns.tolist()}

    def __str__(self) -> str:
        latest = self.returns[-100:]
        header = "steps", "mean reward", "episodes", f"mean of the last {latest.size} returns"
        recent = float(latest.mean()) if latest.size else None
        row = self.steps, self.total_reward / self.steps, self.returns.size, recent
        return text.table(header, [row], labels=0)

    def _columns(self) -> dict[str, Any]:
        return {"episode": np.arange(1, self.returns.size + 1), "return": self.returns}

    def _heading(self) -> str:
        return f"{self.steps:,} steps; mean reward {text.cell(self.total_reward / self.steps)}"


def members(env: Any, attribute: str) -> list[Any]:
    """The names of the members of one of an environment's spaces: integers, or tuples of them."""
    space = getattr(env, attribute, None)
    found = _members(space)
    if found is None:
        raise InputError(
            f"a Learner needs a Gymnasium environment whose {attribute} is Discrete, "
            "MultiDiscrete, MultiBinary or a Tuple of those, "
            f"not {short_repr(env if space is None else space)}"
        )
    return found


def train(learner: Trainable, env: Any, steps: int, seed: int) -> Training:
    name_of = _namer(_matched(env, "observation_space", learner.states))
    actions = {
        name: _as_member(env.action_space, member)
        for member, name in _matched(env, "action_space", learner.actions).items()
    }
    state = name_of(env.reset(seed=seed)[0])
    returns, earned = [], 0.0
    for _ in range(steps):
        action = learner.act(state)
        observation, reward, terminated, truncated, _ = env.step(actions[action])
        next_state = None if terminated else name_of(observation)
        learner.update(state, action, reward, next_state, ended=bool(terminated))
        earned += float(reward)
        if terminated or truncated:
            returns.append(earned)
            # A time limit is no part of the model, so this jump is not learned.
            earned, next_state = 0.0, name_of(env.reset()[0])
        state = next_state
    return Training(steps, sum(returns, earned), np.array(returns))


def _members(space: Any) -> list[Any] | None:
    spaces = import_extra("gymnasium", "gym").spaces
    axes: list[Any]
    if isinstance(space, spaces.Discrete):
        values = range(int(space.start), int(space.start) + int(space.n))
        return checks.listed("members of a space", values, checks.MAX_ARMS)
    if isinstance(space, spaces.MultiDiscrete):
        lows, sizes = space.start.ravel().tolist(), space.nvec.ravel().tolist()
        axes = [range(low, low + size) for low, size in zip(lows, sizes, strict=True)]
    elif isinstance(space, spaces.MultiBinary):
        axes = [range(2)] * math.prod(space.shape)
    elif isinstance(space, spaces.Tuple):
        axes = [_members(part) for part in space.spaces]
    else:
        return None
    if None in axes:
        return None
    if math.prod(map(len, axes)) > checks.MAX_ARMS:
        raise InputError(f"the space {short_repr(space)} has over {checks.MAX_ARMS:,} members")
    return list(product(*axes))


def _matched(env: Any, attribute: str, names: tuple[Label, ...]) -> dict[Any, Label]:
    """The learner's name for each member of a space. Tuples match by value, others in order."""
    found = members(env, attribute)
    if len(found) != len(names):
        raise InputError(f"the {attribute} has {len(found)} members, and the learner {len(names)}")
    by_value = isinstance(found[0], tuple) and set(found) == set(names)
    return dict(zip(found, found if by_value else names, strict=True))


def _namer(names: dict[Any, Label]) -> Callable[[Any], Any]:
    def name_of(observation: Any) -> Label:
        try:
            return names[observation if type(observation) is int else _as_name(observation)]
        except (KeyError, TypeError):
            raise InputError(
                f"the environment's observation {short_repr(observation)} is outside its space"
            ) from None

    return name_of


def _as_name(member: Any) -> Any:
    if isinstance(member, np.ndarray):
        return tuple(member.ravel().tolist()) if member.ndim else member.item()
    return tuple(map(_as_name, member)) if isinstance(member, tuple | list) else member


def _as_member(space: Any, name: Any) -> Any:
    if not isinstance(name, tuple):
        return name
    if hasattr(space, "spaces"):
        return tuple(map(_as_member, space.spaces, name))
    return np.array(name, space.dtype).reshape(space.shape)
