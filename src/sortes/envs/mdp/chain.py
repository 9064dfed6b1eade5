"""The chain of Dearden, Friedman and Russell (1998) and Strens (2000), with rewards over 10."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.settings import Range
from sortes.envs.mdp.tabular import MAX_STATES, TabularEnvironment
from sortes.planning.model.mdp import MDP


@dataclass(frozen=True)
class Chain(TabularEnvironment):
    """Advance to the end for 1 a step, or go back to the start for 0.2; actions sometimes swap."""

    states: Annotated[int, Range(2, MAX_STATES)] = 5
    slip: Annotated[float, Range(0, 1)] = 0.2

    def build(self) -> MDP:
        state, last = np.arange(self.states)[:, np.newaxis], self.states - 1
        advances = np.array([True, False, False, True])
        return MDP.from_outcomes(
            state,
            [0, 0, 1, 1],
            np.where(advances, np.minimum(state + 1, last), 0),
            [1 - self.slip, self.slip] * 2,
            np.where(advances, state == last, 0.2),
            action_names=("advance", "return"),
        )
