"""SixArms (Strehl and Littman, 2008), with rewards divided by 6,000."""

from dataclasses import dataclass

import numpy as np

from sortes.envs.mdp.tabular import TabularEnvironment
from sortes.planning.model.mdp import MDP

_ENTRY = np.array([1, 0.15, 0.1, 0.05, 0.03, 0.01])
_PAY = np.array([50, 133, 300, 800, 1660, 6000]) / 6000


@dataclass(frozen=True)
class SixArms(TabularEnvironment):
    """A hub and six rooms: the harder a room is to enter, the more it pays to stay."""

    def build(self) -> MDP:
        arm = np.arange(6)
        stays = np.eye(6, dtype=bool)
        stays[0] = arm != 4
        transitions = np.zeros((7, 6, 7))
        transitions[0, arm, arm + 1] = _ENTRY
        transitions[arm + 1, :, arm + 1] = stays
        transitions[:, :, 0] = 1 - transitions.sum(axis=2)
        return MDP(transitions, np.vstack([np.zeros(6), stays * _PAY[:, np.newaxis]]))
