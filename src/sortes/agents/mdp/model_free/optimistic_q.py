"""Optimistic Q-learning (Wei, Jafarnia-Jahromi, Luo, Sharma and Jain, 2020).

It learns the average reward through a discount γ, with a bonus c√(H/n), where H = γ/(1 - γ).
Regret is Õ(sp(h*) (SA)^⅓ T^⅔) in a weakly communicating MDP, when γ and c are set from the run's
length and the bias span sp(h*). No agent is told that span, so here both are plain settings.
Q-values start at 1/(1 - γ), the most that can be earned; the authors' code starts them at H.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from sortes.agents.mdp.common.episode_step import stage_table
from sortes.agents.mdp.common.limits import bounded_scale
from sortes.agents.mdp.model_free.q_table import QTable
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTINUING, Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale


@compiled
class OptimisticQState(NamedTuple):
    table: QTable
    lowest: QTable
    """The least that each value has been, which is what the agent acts on."""
    scale: RewardScale
    discount: float
    bonus: float

    def act(self, state: int, rng: Rng) -> int:
        return self.lowest.best_action(0, state, rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        cell = 0, state, action
        bonus = self.bonus * math.sqrt(self.table.horizon / (self.table.visits[cell] + 1))
        next_value = self.discount * self.lowest.best(0, next_state)
        self.table.learn(0, state, action, self.scale.to_unit(reward) + next_value + bonus)
        self.lowest.values[cell] = min(self.lowest.values[cell], self.table.values[cell])


@dataclass(frozen=True)
class OptimisticQ(Agent):
    """Discounted Q-learning with an exploration bonus, for continuing MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    discount: Annotated[float, Range(0, 0.999999)] = 0.99
    bonus: Annotated[float, Range(0, 1e6)] = 1.0

    def start(self, problem: MDPProblem) -> OptimisticQState:
        scale = bounded_scale(problem, self.name)
        values = stage_table(problem, self.name, 1 / (1 - self.discount))
        table = QTable.create(values, self.discount / (1 - self.discount))
        return OptimisticQState(
            table, table._replace(values=values.copy()), scale, self.discount, self.bonus
        )
