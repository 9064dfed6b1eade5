"""REINFORCE (Williams, 1992) on a softmax policy: the plain counterpart of `posterior-pg`.

Each stage and state has logits of its own, and a running mean of its returns as a baseline. Only
the policy's own randomness explores, so it can take a time exponential in H to find a distant
reward, and a small reward nearby draws it away first.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import EpisodeStep, stage_table
from sortes.agents.mdp.common.limits import bounded_scale
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Positive
from sortes.interfaces.base import EPISODIC, Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import softmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.regression.softmax import sample_outcome

_BASELINE_STEP = 0.1


@compiled
class PolicyGradientState(NamedTuple):
    logits: Floats
    baselines: Floats
    step: EpisodeStep
    scale: RewardScale
    rate: float
    states: Ints
    """This episode so far, by stage; so too `actions`, `rewards` and `probs`."""
    actions: Ints
    rewards: Floats
    probs: Floats

    def act(self, state: int, rng: Rng) -> int:
        stage = self.step.stage()
        softmax(self.logits[stage, state], self.probs[stage])
        return sample_outcome(self.probs[stage], rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        stage = self.step.stage()
        self.states[stage], self.actions[stage] = state, action
        self.rewards[stage] = self.scale.to_unit(reward)
        if self.step.advance():
            self.gradient_step()

    @compiled(inline=False)
    def gradient_step(self) -> None:
        reward_to_go = 0.0
        for stage in range(self.step.stages - 1, -1, -1):
            state = self.states[stage]
            reward_to_go += self.rewards[stage]
            advantage = reward_to_go - self.baselines[stage, state]
            self.baselines[stage, state] += _BASELINE_STEP * advantage
            for action in range(self.probs.shape[1]):
                score = (action == self.actions[stage]) - self.probs[stage, action]
                self.logits[stage, state, action] += self.rate * advantage * score


@dataclass(frozen=True)
class PolicyGradient(Agent):
    """REINFORCE with a baseline, on a softmax policy."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    rate: Annotated[float, Positive(1e6)] = 0.3

    def start(self, problem: MDPProblem) -> PolicyGradientState:
        scale = bounded_scale(problem, self.name)
        logits = stage_table(problem, self.name, 0.0)
        stages = len(logits)
        return PolicyGradientState(
            logits=logits,
            baselines=np.zeros((stages, problem.states)),
            step=EpisodeStep.create(problem),
            scale=scale,
            rate=self.rate,
            states=np.zeros(stages, np.int64),
            actions=np.zeros(stages, np.int64),
            rewards=np.zeros(stages),
            probs=np.zeros((stages, problem.actions)),
        )
