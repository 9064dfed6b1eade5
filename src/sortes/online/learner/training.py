"""Training a `Learner` on a live Gymnasium environment."""

import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sortes.core import text
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, import_extra, short_repr

if TYPE_CHECKING:
    from sortes.online.learner.api import Learner


@dataclass(frozen=True, eq=False)
class Training:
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


def train(learner: "Learner", env: Any, steps: int, seed: int) -> Training:
    """The environment's states and actions are matched with the learner's in order."""
    states = _names(env, "observation_space", learner.states)
    actions = {name: key for key, name in _names(env, "action_space", learner.actions).items()}

    def name_of(observation: Any) -> Any:
        try:
            return states[operator.index(observation)]
        except (KeyError, TypeError):
            raise InputError(
                f"the environment's observation {short_repr(observation)} is outside its space"
            ) from None

    state = name_of(env.reset(seed=seed)[0])
    returns, earned = [], 0.0
    for _ in range(steps):
        action = learner.act(state)
        observation, reward, terminated, truncated, _ = env.step(actions[action])
        next_state = name_of(env.reset()[0] if terminated else observation)
        learner.update(state, action, reward, next_state, ended=bool(terminated))
        state, earned = next_state, earned + float(reward)
        if terminated or truncated:
            returns.append(earned)
            earned = 0.0
        if truncated and not terminated:
            # A time limit is no part of the model, so this jump is not learned.
            state = name_of(env.reset()[0])
    return Training(steps, sum(returns, earned), np.array(returns))


def _names(env: Any, attribute: str, names: tuple[Any, ...]) -> dict[int, Any]:
    """The learner's name for each member of one of the environment's spaces."""
    space = getattr(env, attribute, None)
    if not isinstance(space, import_extra("gymnasium", "gym").spaces.Discrete):
        raise InputError(
            f"training needs a Gymnasium environment whose {attribute} is Discrete, "
            f"not {short_repr(env if space is None else space)}"
        )
    if space.n != len(names):
        raise InputError(f"the {attribute} has {space.n} members, and the learner {len(names)}")
    return dict(enumerate(names, int(space.start)))
