"""RiverSwim under a tide, which each episode's context tells."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.settings import Range
from sortes.envs.contextual_mdp.softmax_mdp import SoftmaxEnvState, SoftmaxMDP
from sortes.envs.mdp.riverswim import RiverSwim
from sortes.interfaces.base import Environment
from sortes.interfaces.contextual_mdp import ContextualMDPProblem

# A logit so low that its probability is exactly 0.
_NEVER = -1000.0


@dataclass(frozen=True)
class TidalRiver(Environment):
    """An episodic RiverSwim in which the swim pays off only while the tide comes in.

    In episode k the tide is sin(2πk / period). It adds `strength` times itself to the logit of
    advancing, and takes as much from that of going back. Staying at the bank pays `rest`.
    """

    states: Annotated[int, Range(2, 100)] = 6
    horizon: Annotated[int, Range(1, 5000)] = 20
    strength: Annotated[float, Range(0, 100)] = 2.0
    period: Annotated[int, Range(1, 10**6)] = 25
    rest: Annotated[float, Range(0, 1)] = 0.2

    @cached_property
    def model(self) -> SoftmaxMDP:
        river = RiverSwim(states=self.states).mdp
        probs, rewards = river.dense(), river.rewards.copy()
        rewards[0, 0] = self.rest
        logits = np.log(probs, out=np.full(probs.shape, _NEVER), where=probs > 0)
        advances = np.arange(self.states) - np.arange(self.states).reshape(-1, 1, 1)
        slopes = np.where(probs > 0, self.strength * advances, 0.0)
        tides = np.sin(2 * np.pi * np.arange(self.period) / self.period)
        return SoftmaxMDP(np.stack([logits, slopes], -1), rewards, tides[:, None], self.horizon)

    def problem(self, steps: int) -> ContextualMDPProblem:
        return self.model.problem(steps)

    def start(self, steps: int) -> SoftmaxEnvState:
        return self.model.start(steps)

    def mean_rewards(self) -> Floats:
        return self.model.rewards
