"""Q-learning with posterior sampling (Agrawal, Agrawal and Azati, 2025).

Each value has the posterior N(Q, σ²/(n + 1)). The agent plays the action with the highest draw.
Its target is the largest of J draws for the next state's action of highest mean plus deviation.
Regret is Õ(H²√(SAT)) when σ² = 64H³ ln(KH/δ) over K episodes and J is of order ln(SAT/δ).

Those constants drown the values for billions of steps, so the defaults are smaller, and carry no
guarantee. A value starts at the steps left in the episode, where the paper starts it at H.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import Clock, stage_table, steps_left
from sortes.agents.mdp.common.reward_scale import UnitScale
from sortes.agents.mdp.model_free.q_table import QTable
from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.base import EPISODIC, Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng


@compiled
class SampledQ(NamedTuple):
    table: QTable
    deviations: Floats
    clock: Clock
    scale: UnitScale
    sigma: float
    draws: int
    scores: Floats

    def act(self, state: int, rng: Rng) -> int:
        for action in range(self.scores.size):
            cell = self.clock.stage(), state, action
            self.scores[action] = self.table.values[cell] + self.deviations[cell] * rng.normal()
        return argmax(self.scores, rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        stage = self.clock.stage()
        ahead = 0.0 if self.clock.tick() else self.hopeful_value(stage + 1, next_state, rng)
        self.table.learn(stage, state, action, self.scale.to_unit(reward) + ahead)
        cell = stage, state, action
        self.deviations[cell] = self.sigma / math.sqrt(self.table.visits[cell] + 1)

    def hopeful_value(self, stage: int, state: int, rng: Rng) -> float:
        for action in range(self.scores.size):
            cell = stage, state, action
            self.scores[action] = self.table.values[cell] + self.deviations[cell]
        cell = stage, state, argmax(self.scores, rng)
        largest = -math.inf
        for _ in range(self.draws):
            largest = max(largest, rng.normal())
        return float(self.table.values[cell] + self.deviations[cell] * largest)


@dataclass(frozen=True)
class PSQL(Agent):
    """Q-learning that acts on draws from a Gaussian posterior over its values."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    sigma: float = 0.5
    """σ, in units of the range of rewards."""
    draws: int = 2
    """J."""

    def __post_init__(self) -> None:
        self._set_validated(
            sigma=checks.number("sigma", self.sigma, 0, 1e12),
            draws=checks.integer("draws", self.draws, 1, 10_000),
        )

    def start(self, problem: MDPProblem) -> SampledQ:
        scale = UnitScale.of(problem, self.name)
        values = stage_table(problem, self.name, 0.0)
        values += steps_left(len(values))
        return SampledQ(
            table=QTable.of(values, len(values)),
            deviations=np.full(values.shape, self.sigma),
            clock=Clock.of(problem),
            scale=scale,
            sigma=self.sigma,
            draws=self.draws,
            scores=np.zeros(problem.actions),
        )
