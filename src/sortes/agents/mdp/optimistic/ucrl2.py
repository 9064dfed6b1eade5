"""UCRL2 (Jaksch, Ortner and Auer, 2010).

A pair's reward lies within √(7 ln(2SAt/δ)/(2n)) of its mean, and its next-state law within
√(14S ln(2At/δ)/n) in L1. With chance 1 - δ, regret is Õ(DS√(AT)) in a communicating MDP of
diameter D. The widths are the paper's, so it learns slowly; `width` scales them.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from sortes.agents.mdp.common.limits import counts_to_sweep
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.reward_scale import UnitScale
from sortes.agents.mdp.optimistic.extended_value_iteration import Optimist
from sortes.agents.mdp.optimistic.value_order import Ranking
from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import MDPProblem
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class Balls(NamedTuple):
    """Hoeffding intervals for rewards, and L1 balls for next-state laws."""

    rewards: Floats
    movable: Floats
    """The chance that may move to the best state: half the ball's radius."""
    delta: float
    width: float

    @classmethod
    def around(cls, counts: TransitionCounts, delta: float, width: float) -> Self:
        return cls(np.zeros(counts.visits.size), np.zeros(counts.visits.size), delta, width)

    @compiled(inline=False)
    def refresh(self, counts: TransitionCounts, changed: Bools, time: float) -> None:
        odds = 2 * counts.actions * time / self.delta
        reward_width = self.width * math.sqrt(3.5 * math.log(counts.states * odds))
        law_width = self.width * math.sqrt(14 * counts.states * math.log(odds))
        for pair in range(self.rewards.size):
            if counts.visits[pair] == 0:
                self.rewards[pair] = self.movable[pair] = 1.0
            else:
                shrink = 1 / math.sqrt(counts.visits[pair])
                self.rewards[pair] = min(counts.reward_means[pair] + reward_width * shrink, 1.0)
                self.movable[pair] = law_width * shrink / 2

    def best_reward(self, pair: int) -> float:
        return float(self.rewards[pair])

    def best_next_value(self, counts: TransitionCounts, pair: int, ranking: Ranking) -> float:
        """Keep the best of the observed moves, and send the rest to the best state."""
        top = float(ranking.values[0])
        if self.movable[pair] >= 1:
            return top
        kept, shortfall = (1 - self.movable[pair]) * counts.visits[pair], 0.0
        for place in counts.row(pair):
            entry = ranking.entries[place]
            moves = min(counts.counts[entry], kept)
            shortfall += moves * (top - ranking.values[ranking.rank(counts, entry)])
            kept -= moves
        return top - shortfall / float(counts.visits[pair])


@dataclass(frozen=True)
class UCRL2(ModelBased):
    """Optimism over Hoeffding and L1 confidence sets, for continuing MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    delta: float = 0.05
    width: float = 1.0
    """A factor on the confidence widths. Below 1 there is no guarantee."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(
            delta=checks.number("delta", self.delta, 1e-100, 1),
            width=checks.positive("width", self.width, 1e6),
        )

    def start(self, problem: MDPProblem) -> Optimist:
        scale, counts = UnitScale.of(problem, self.name), counts_to_sweep(problem, self.name)
        return Optimist.start(problem, counts, Balls.around(counts, self.delta, self.width), scale)
