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
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import Clock, stage_table
from sortes.agents.mdp.posterior_sampling.state import Sampler, SamplingAgent
from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.base import EPISODIC
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.dirichlet import Dirichlet
from sortes.posteriors.regression.softmax import pick, softmax


@compiled
class GradientPlan(NamedTuple):
    """A softmax policy, and this episode's draw from it for each stage and state."""

    logits: Floats
    """By stage and by the model's choice."""
    actions: Ints
    values: Floats
    clock: Clock
    episodes: Floats
    rate: float
    memory: float
    worths: Floats
    probs: Floats

    @compiled(inline=False)
    def solve(self, model: SparseMDP, tolerance: float, rng: Rng) -> None:
        self.episodes[0] += 1
        rate = self.rate * math.sqrt(self.episodes[0])
        for stage in range(self.clock.stages - 1, -1, -1):
            for state in range(self.actions.shape[1]):
                self.climb(model, stage, state, rate, rng)

    def climb(self, model: SparseMDP, stage: int, state: int, rate: float, rng: Rng) -> None:
        first, end = int(model.first[state]), int(model.first[state + 1])
        logits, probs = self.logits[stage, first:end], self.probs[: end - first]
        shared_mean = model.shared_mean(self.values[stage + 1])
        for i in range(logits.size):
            ahead = model.expected(first + i, self.values[stage + 1], shared_mean)
            self.worths[i] = model.rewards[first + i] + ahead
            logits[i] = self.memory * logits[i] + rate * self.worths[i]
        softmax(logits, probs)
        value = 0.0
        for i in range(logits.size):
            value += probs[i] * self.worths[i]
        self.values[stage, state] = value
        self.actions[stage, state] = model.actions[first + pick(probs, rng)]

    def stage(self) -> int:
        return self.clock.stage()

    def advance(self) -> None:
        self.clock.tick()


@dataclass(frozen=True)
class PosteriorPG(SamplingAgent):
    """A softmax policy that climbs the natural gradient of one posterior draw an episode."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    rate: float = 10.0
    """In episode k the step is rate·√k, for rewards in [0, 1]."""
    memory: float = 0.5
    """The share of the logits that is kept from one episode to the next."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(
            rate=checks.positive("rate", self.rate, 1e6),
            memory=checks.number("memory", self.memory, 0, 1),
        )

    def start(self, problem: MDPProblem) -> Sampler:
        logits = stage_table(problem, self.name, 0.0)[:, problem.allowed()].copy()
        sampler = self._sampler(problem, Dirichlet.over(problem.states, 1 / problem.states))
        stages = len(logits)
        plan = GradientPlan(
            logits=logits,
            actions=np.zeros((stages, problem.states), np.int64),
            values=np.zeros((stages + 1, problem.states)),
            clock=Clock.of(problem),
            episodes=np.zeros(1),
            rate=self.rate / sampler.rewards.width,
            memory=self.memory,
            worths=np.zeros(problem.actions),
            probs=np.zeros(problem.actions),
        )
        return sampler._replace(plan=plan)
