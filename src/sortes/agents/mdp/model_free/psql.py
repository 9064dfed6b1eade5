"""Q-learning with posterior sampling (Agrawal, Agrawal and Azati, 2025).

Each value has the posterior N(Q, σ²/(n + 1)). The agent plays the action with the highest draw.
Its target is the largest of J draws for the next state's action of highest mean plus deviation.
Regret is Õ(H²√(SAT)) when σ² = 64H³ ln(KH/δ) over K episodes and J is of order ln(SAT/δ).

Those constants drown the values for billions of steps, so the defaults are smaller, and carry no
guarantee. A value starts at the steps left in the episode, where the paper starts it at H.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import EpisodeStep, stage_table, steps_left
from sortes.agents.mdp.common.limits import bounded_scale
from sortes.agents.mdp.model_free.q_table import QTable
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import EPISODIC, Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale


@compiled
class PSQLState(NamedTuple):
    table: QTable
    sds: Floats
    step: EpisodeStep
    scale: RewardScale
    sigma: float
    draws: int
    scores: Floats

    def act(self, state: int, rng: Rng) -> int:
        for action in range(self.scores.size):
            cell = self.step.stage(), state, action
            self.scores[action] = self.table.values[cell] + self.sds[cell] * rng.normal()
        return argmax(self.scores, rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        stage = self.step.stage()
        next_value = (
            0.0 if self.step.advance() else self.optimistic_value(stage + 1, next_state, rng)
        )
        self.table.learn(stage, state, action, self.scale.to_unit(reward) + next_value)
        cell = stage, state, action
        self.sds[cell] = self.sigma / math.sqrt(self.table.visits[cell] + 1)

    def optimistic_value(self, stage: int, state: int, rng: Rng) -> float:
        for action in range(self.scores.size):
            cell = stage, state, action
            self.scores[action] = self.table.values[cell] + self.sds[cell]
        cell = stage, state, argmax(self.scores, rng)
        largest = -math.inf
        for _ in range(self.draws):
            largest = max(largest, rng.normal())
        return float(self.table.values[cell] + self.sds[cell] * largest)


@dataclass(frozen=True)
class PSQL(Agent):
    """Q-learning that acts on draws from a Gaussian posterior over its values."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    sigma: Annotated[float, Range(0, 1e12)] = 0.5
    """σ, in units of the range of rewards."""
    draws: Annotated[int, Range(1, 10_000)] = 2
    """J."""

    def start(self, problem: MDPProblem) -> PSQLState:
        scale = bounded_scale(problem, self.name)
        values = stage_table(problem, self.name, 0.0)
        values += steps_left(len(values))
        return PSQLState(
            table=QTable.create(values, len(values)),
            sds=np.full(values.shape, self.sigma),
            step=EpisodeStep.create(problem),
            scale=scale,
            sigma=self.sigma,
            draws=self.draws,
            scores=np.zeros(problem.actions),
        )
