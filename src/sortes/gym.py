"""Our MDP problems as Gymnasium environments. Importing this module registers them.

gymnasium.make("sortes.gym:sortes/RiverSwim-v0", states=25)
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, import_extra
from sortes.envs.mdp.tabular import TabularEnvironment
from sortes.envs.registry import ENVIRONMENTS

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gym")

NAMES = (
    "Chain",
    "DeepSea",
    "Garnet",
    "Grid",
    "Inventory",
    "JumpRiverSwim",
    "LowerBound",
    "Queue",
    "Replacement",
    "RiverSwim",
    "SixArms",
    "Tabular",
)


class GymnasiumEnv(gymnasium.Env[Any, Any]):
    """An episode terminates at an end of the model, and is truncated at the problem's horizon."""

    def __init__(self, problem: str, render_mode: None = None, **settings: Any) -> None:
        found = ENVIRONMENTS.resolve({"name": problem, **settings})
        assert isinstance(found, TabularEnvironment)
        self.problem, self.mdp = found, found.mdp
        found.reward_range()
        self.observation_space = gymnasium.spaces.Discrete(self.mdp.states)
        self.action_space = gymnasium.spaces.Discrete(self.mdp.actions)
        self._payoffs = self.mdp.outcome_rewards()
        self._choice = self.mdp.tabulate(np.arange(self.mdp.choices.rewards.size), -1)
        self._state = self._steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._steps = self._draw(self.mdp.start), 0
        return self._state, self._info()

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        action = checks.integer("action", _scalar(action), 0, self.mdp.actions - 1)
        model, choice = self.mdp.choices, self._choice[self._state, action]
        if choice < 0:
            raise InputError(f"action {action} does not exist in state {self._state}")
        first, last = model.offsets[choice : choice + 2]
        outcome = first + self._draw(model.probs[first:last])
        self._state, self._steps = int(model.next_states[outcome]), self._steps + 1
        reward = float(self._payoffs[outcome])
        if self.problem.noise == "bernoulli":
            reward = float(self.np_random.random() < reward)
        ended = bool(self.mdp.ends[self._state])
        return self._state, reward, ended, self._steps == self.problem.horizon, self._info()

    def _draw(self, probs: Floats) -> int:
        edges = probs.cumsum()
        return int(edges.searchsorted(self.np_random.random() * edges[-1], "right"))

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.mdp.available[self._state].astype(np.int8)}


def _scalar(action: Any) -> Any:
    """Agents often give an array of one element."""
    return np.asarray(action).item() if np.size(action) == 1 else action


for _name in NAMES:
    gymnasium.register(f"sortes/{_name}-v0", f"{__name__}:GymnasiumEnv", kwargs={"problem": _name})
