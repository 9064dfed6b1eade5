"""The chain of Dearden, Friedman and Russell (1998) and Strens (2000), with rewards over 10."""

from dataclasses import dataclass

import numpy as np

from sortes.core import checks
from sortes.envs.mdp.tabular import MAX_STATES, TabularEnvironment
from sortes.planning.model.mdp import MDP


@dataclass(frozen=True)
class Chain(TabularEnvironment):
    """Advance to the end for 1 a step, or go back to the start for 0.2; actions sometimes swap."""

    states: int = 5
    slip: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(
            states=checks.integer("states", self.states, 2, MAX_STATES),
            slip=checks.number("slip", self.slip, 0, 1),
        )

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
