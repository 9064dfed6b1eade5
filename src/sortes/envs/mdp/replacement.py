"""Machine replacement (Derman, 1963)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.settings import Range
from sortes.envs.mdp.tabular import MAX_STATES, TabularEnvironment, unit_range
from sortes.planning.model.mdp import MDP


@dataclass(frozen=True)
class Replacement(TabularEnvironment):
    """Keep a machine that costs more as it wears, or buy a new one. Scaled to [0, 1].

    A step adds a level of wear with probability `wear`. Running costs rise evenly from 0 to 1.
    """

    states: Annotated[int, Range(2, MAX_STATES)] = 10
    wear: Annotated[float, Range(0, 1)] = 0.3
    cost: Annotated[float, Range(0, 1e12)] = 2.0

    def build(self) -> MDP:
        state, last = np.arange(self.states)[:, np.newaxis], self.states - 1
        action = np.array([0, 0, 1])
        return MDP.from_outcomes(
            state,
            action,
            np.where(action, 0, np.minimum(state + np.array([0, 1, 0]), last)),
            [1 - self.wear, self.wear, 1],
            unit_range(-np.where(action, self.cost, state / last)),
            action_names=("keep", "replace"),
        )
