"""RiverSwim (Strehl and Littman, 2008), with the numbers of Osband, Russo and Van Roy (2013)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.settings import Range
from sortes.envs.mdp.tabular import MAX_STATES, TabularEnvironment
from sortes.planning.model.mdp import MDP

_ACTIONS = "left", "right"


@dataclass(frozen=True)
class RiverSwim(TabularEnvironment):
    """A row of states: drift left for a tiny reward, or swim upstream for a large one."""

    name = "riverswim"
    states: Annotated[int, Range(2, MAX_STATES)] = 6

    def build(self) -> MDP:
        # The columns: left; then right, going back, staying and advancing.
        state = np.arange(self.states)[:, np.newaxis]
        next_state = np.clip(state + np.array([-1, -1, 0, 1]), 0, self.states - 1)
        prob = np.tile([1, 0.05, 0.6, 0.35], (self.states, 1))
        prob[0, 1:], prob[-1, 1:] = (0, 0.4, 0.6), (0.4, 0.6, 0)
        reward = np.zeros_like(prob)
        reward[0, 0], reward[-1, 1:] = 0.005, 1
        return MDP.from_outcomes(
            state, [0, 1, 1, 1], next_state, prob, reward, action_names=_ACTIONS
        )


@dataclass(frozen=True)
class JumpRiverSwim(TabularEnvironment):
    """A RiverSwim in which any step may jump to a random state, so that every policy mixes.

    The numbers are those of Wei, Jafarnia-Jahromi, Luo, Sharma and Jain (2020).
    """

    name = "jump-riverswim"
    states: Annotated[int, Range(2, 3000)] = 6
    jump: Annotated[float, Range(0, 0.3)] = 0.01

    def build(self) -> MDP:
        state, stay = np.arange(self.states), np.eye(self.states)
        back, on = stay[np.maximum(state - 1, 0)], stay[np.minimum(state + 1, state[-1])]
        left, right = (1 - self.jump) * back, 0.1 * back + 0.6 * stay + (0.3 - self.jump) * on
        right[-1] = 0.7 * back[-1] + (0.3 - self.jump) * stay[-1]
        rewards = np.zeros((self.states, 2))
        rewards[0, 0], rewards[-1, 1] = 0.2, 1
        transitions = np.stack([left, right], axis=1) + self.jump / self.states
        return MDP(transitions, rewards, action_names=_ACTIONS)
