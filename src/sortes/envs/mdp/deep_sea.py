"""DeepSea (Osband, Van Roy, Russo and Wen, 2019).

The original charges 0.01/size for moving right. Here moving left earns that much instead, which
changes no gap and keeps the rewards in [0, 1].
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.settings import Range
from sortes.envs.mdp.tabular import MAX_STATES, TabularEnvironment
from sortes.planning.model.mdp import MDP


@dataclass(frozen=True)
class DeepSea(TabularEnvironment):
    """A dive of `size` steps, in which only going right every time finds the treasure.

    `seed` fixes which action means right in each cell. With `horizon=size` a dive is an episode.
    """

    size: Annotated[int, Range(1, math.isqrt(MAX_STATES))] = 10
    seed: Annotated[int, Range(0)] = 0

    def build(self) -> MDP:
        depth, column = (axis[:, np.newaxis] for axis in np.tril_indices(self.size))
        state = np.arange(depth.size)[:, np.newaxis]
        right = np.random.default_rng(self.seed).integers(2, size=state.shape) == np.arange(2)
        below = (depth + 1) * (depth + 2) // 2 + np.maximum(column + np.where(right, 1, -1), 0)
        next_state = np.where(depth == self.size - 1, 0, below)
        reward = np.where(right, state == state[-1], 0.01 / self.size)
        return MDP.from_outcomes(state, [0, 1], next_state, 1.0, reward)
