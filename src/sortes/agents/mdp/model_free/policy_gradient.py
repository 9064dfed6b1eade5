"""REINFORCE (Williams, 1992) on a softmax policy: the plain counterpart of `posterior-pg`.

Each stage and state has logits of its own, and a running mean of its returns as a baseline. Only
the policy's own randomness explores, so it can take a time exponential in H to find a distant
reward, and a small reward nearby draws it away first.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import Clock, stage_table
from sortes.agents.mdp.common.reward_scale import UnitScale
from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.base import EPISODIC, Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.softmax import pick, softmax

_BASELINE_STEP = 0.1


@compiled
class Reinforce(NamedTuple):
    logits: Floats
    baselines: Floats
    clock: Clock
    scale: UnitScale
    rate: float
    states: Ints
    """This episode so far, by stage; so too `actions`, `rewards` and `probs`."""
    actions: Ints
    rewards: Floats
    probs: Floats

    def act(self, state: int, rng: Rng) -> int:
        stage = self.clock.stage()
        softmax(self.logits[stage, state], self.probs[stage])
        return pick(self.probs[stage], rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        stage = self.clock.stage()
        self.states[stage], self.actions[stage] = state, action
        self.rewards[stage] = self.scale.to_unit(reward)
        if self.clock.tick():
            self.climb()

    @compiled(inline=False)
    def climb(self) -> None:
        ahead = 0.0
        for stage in range(self.clock.stages - 1, -1, -1):
            state = self.states[stage]
            ahead += self.rewards[stage]
            advantage = ahead - self.baselines[stage, state]
            self.baselines[stage, state] += _BASELINE_STEP * advantage
            for action in range(self.probs.shape[1]):
                score = (action == self.actions[stage]) - self.probs[stage, action]
                self.logits[stage, state, action] += self.rate * advantage * score


@dataclass(frozen=True)
class PolicyGradient(Agent):
    """REINFORCE with a baseline, on a softmax policy."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    rate: float = 0.3

    def __post_init__(self) -> None:
        self._set_validated(rate=checks.positive("rate", self.rate, 1e6))

    def start(self, problem: MDPProblem) -> Reinforce:
        scale = UnitScale.of(problem, self.name)
        logits = stage_table(problem, self.name, 0.0)
        stages = len(logits)
        return Reinforce(
            logits=logits,
            baselines=np.zeros((stages, problem.states)),
            clock=Clock.of(problem),
            scale=scale,
            rate=self.rate,
            states=np.zeros(stages, np.int64),
            actions=np.zeros(stages, np.int64),
            rewards=np.zeros(stages),
            probs=np.zeros((stages, problem.actions)),
        )
