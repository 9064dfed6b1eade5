"""RiverSwim under a tide, which each episode's context tells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.envs.contextual_mdp.softmax_mdp import SoftmaxEnvState, SoftmaxMDP
from sortes.envs.mdp.riverswim import RiverSwim
from sortes.interfaces.base import Environment
from sortes.interfaces.contextual_mdp import ContextualMDPProblem

# A logit so low that its chance is exactly 0.
_NEVER = -1000.0


@dataclass(frozen=True)
class TidalRiver(Environment):
    """An episodic RiverSwim in which the swim pays off only while the tide comes in.

    In episode k the tide is sin(2πk / period). It adds `strength` times itself to the logit of
    advancing, and takes as much from that of going back. Staying at the bank pays `rest`.
    """

    states: int = 6
    horizon: int = 20
    strength: float = 2.0
    period: int = 25
    rest: float = 0.2

    def __post_init__(self) -> None:
        self._set_validated(
            states=checks.integer("states", self.states, 2, 100),
            horizon=checks.integer("horizon", self.horizon, 1, 5000),
            strength=checks.number("strength", self.strength, 0, 100),
            period=checks.integer("period", self.period, 1, 10**6),
            rest=checks.number("rest", self.rest, 0, 1),
        )

    @cached_property
    def model(self) -> SoftmaxMDP:
        river = RiverSwim(states=self.states).mdp
        chances, rewards = river.dense(), river.rewards.copy()
        rewards[0, 0] = self.rest
        logits = np.log(chances, out=np.full(chances.shape, _NEVER), where=chances > 0)
        moves = np.arange(self.states) - np.arange(self.states).reshape(-1, 1, 1)
        slopes = np.where(chances > 0, self.strength * moves, 0.0)
        tides = np.sin(2 * np.pi * np.arange(self.period) / self.period)
        return SoftmaxMDP(np.stack([logits, slopes], -1), rewards, tides[:, None], self.horizon)

    def problem(self, steps: int) -> ContextualMDPProblem:
        return self.model.problem(steps)

    def start(self, steps: int) -> SoftmaxEnvState:
        return self.model.start(steps)

    def mean_rewards(self) -> Floats:
        return self.model.rewards
