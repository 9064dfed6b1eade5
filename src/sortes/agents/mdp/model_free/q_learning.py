"""Q-learning (Watkins, 1989) with ε-greedy exploration: the plain counterpart of `psql`.

The step is (H + 1)/(H + n), as in `psql`, so that the two differ only in how they explore. In a
continuing problem values are discounted, and H = γ/(1 - γ). Its regret grows linearly, and it can
take a time exponential in H to find a distant reward.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from sortes.agents.mdp.common.episode_step import EpisodeStep, stage_table, steps_left
from sortes.agents.mdp.common.limits import bounded_scale
from sortes.agents.mdp.model_free.q_table import QTable
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTINUING, EPISODIC, Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale


@compiled
class QLearningState(NamedTuple):
    table: QTable
    step: EpisodeStep
    scale: RewardScale
    epsilon: float
    discount: float
    """Applied after the last stage: 0 in an episodic problem."""

    def act(self, state: int, rng: Rng) -> int:
        if rng.uniform() >= self.epsilon:
            return self.table.best_action(self.step.stage(), state, rng)
        values = self.table.values[self.step.stage(), state]
        while True:
            action = rng.integer(values.size)
            if values[action] > -math.inf:
                return action

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        stage = self.step.stage()
        discount = self.discount if self.step.advance() else 1.0
        next_value = discount * self.table.best(self.step.stage(), next_state)
        self.table.learn(stage, state, action, self.scale.to_unit(reward) + next_value)


@dataclass(frozen=True)
class QLearning(Agent):
    """Q-learning that plays a random action with probability epsilon."""

    name: ClassVar[str] = "q-learning"
    kinds: ClassVar[tuple[str, ...]] = (CONTINUING, EPISODIC)

    epsilon: Annotated[float, Range(0, 1)] = 0.1
    discount: Annotated[float, Range(0, 0.999999)] = 0.99
    """For continuing problems only."""
    optimistic: bool = False
    """Whether values start at the highest possible, not the lowest."""

    def start(self, problem: MDPProblem) -> QLearningState:
        scale = bounded_scale(problem, self.name)
        discount = 0.0 if problem.horizon else self.discount
        values = stage_table(problem, self.name, 0.0)
        if self.optimistic:
            values += steps_left(len(values)) / (1 - discount)
        table = QTable.create(values, problem.horizon or discount / (1 - discount))
        return QLearningState(table, EpisodeStep.create(problem), scale, self.epsilon, discount)
