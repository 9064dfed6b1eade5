"""Policy gradient on posterior draws. The design is our own, and has no regret bound.

Before each episode it draws an MDP, as `psrl` does, and takes one step of natural policy gradient
on it: each action's logit gains its value in the draw, times a rate. Three things let it explore
deeply:

- Stages are improved from the last to the first, each valued under the stages already improved,
  so that one step carries a distant reward all the way back.
- Old logits fade, as in entropy-regularised natural policy gradient (Cen, Cheng, Chen, Wei and
  Chi, 2022). Otherwise the draws would average out, and the policy would be greedy.
- The rate grows with the episodes, so the policy's own randomness dies away.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import EpisodeStep, stage_table
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Positive, Range
from sortes.interfaces.base import EPISODIC
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import softmax
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.posterior import MDPPosterior
from sortes.posteriors.regression.softmax import sample_outcome


@compiled
class PosteriorPGState(NamedTuple):
    posterior: MDPPosterior
    model: SparseMDP
    logits: Floats
    """By stage and by the model's choice."""
    actions: Ints
    """This episode's sample from the softmax policy, by stage and state."""
    values: Floats
    step: EpisodeStep
    episodes: Floats
    rate: float
    memory: float
    q_values: Floats
    probs: Floats

    def act(self, state: int, rng: Rng) -> int:
        if self.step.stage() == 0:
            self.posterior.sample_mdp(self.model, rng)
            self.improve(self.model, rng)
        return int(self.actions[self.step.stage(), state])

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        self.posterior.update(state, action, reward, next_state)
        self.step.advance()

    @compiled(inline=False)
    def improve(self, model: SparseMDP, rng: Rng) -> None:
        self.episodes[0] += 1
        rate = self.rate * math.sqrt(self.episodes[0])
        for stage in range(self.step.stages - 1, -1, -1):
            for state in range(self.actions.shape[1]):
                self.gradient_step(model, stage, state, rate, rng)

    def gradient_step(
        self, model: SparseMDP, stage: int, state: int, rate: float, rng: Rng
    ) -> None:
        first, end = int(model.first[state]), int(model.first[state + 1])
        logits, probs = self.logits[stage, first:end], self.probs[: end - first]
        shared_mean = model.shared_mean(self.values[stage + 1])
        for i in range(logits.size):
            next_value = model.expected(first + i, self.values[stage + 1], shared_mean)
            self.q_values[i] = model.rewards[first + i] + next_value
            logits[i] = self.memory * logits[i] + rate * self.q_values[i]
        softmax(logits, probs)
        value = 0.0
        for i in range(logits.size):
            value += probs[i] * self.q_values[i]
        self.values[stage, state] = value
        self.actions[stage, state] = model.actions[first + sample_outcome(probs, rng)]


@dataclass(frozen=True)
class PosteriorPG(ModelBased):
    """A softmax policy that climbs the natural gradient of one posterior draw an episode."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    rate: Annotated[float, Positive(1e6)] = 10.0
    """In episode k the step is rate·√k, for rewards in [0, 1]."""
    memory: Annotated[float, Range(0, 1)] = 0.5
    """The share of the logits that is kept from one episode to the next."""

    def start(self, problem: MDPProblem) -> PosteriorPGState:
        logits = stage_table(problem, self.name, 0.0)[:, problem.allowed()].copy()
        posterior = MDPPosterior.create(problem, rewards="beta")
        stages = len(logits)
        return PosteriorPGState(
            posterior=posterior,
            model=posterior.create_model(),
            logits=logits,
            actions=np.zeros((stages, problem.states), np.int64),
            values=np.zeros((stages + 1, problem.states)),
            step=EpisodeStep.create(problem),
            episodes=np.zeros(1),
            rate=self.rate / posterior.rewards.scale.width,
            memory=self.memory,
            q_values=np.zeros(problem.actions),
            probs=np.zeros(problem.actions),
        )
