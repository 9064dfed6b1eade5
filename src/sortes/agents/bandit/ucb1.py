"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002): play the largest mean + √(2 ln t / n).

For rewards in [0, 1], regret is at most 8 Σ ln T / Δᵢ + (1 + π²/3) Σ Δᵢ. We multiply the bonus by
the width of any other bounded range, which keeps that guarantee.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from sortes.agents.bandit.common.empirical_means import EmpiricalMeans
from sortes.agents.bandit.common.probabilities import prob_largest
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Positive
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.distributions import argmax_of_bounds
from sortes.numerics.random.rng import Rng


@compiled
class UCB1State(NamedTuple):
    empirical: EmpiricalMeans
    widths: Floats
    """scale / √n for each arm."""
    bounds: Floats
    scale: float

    def act(self, rng: Rng) -> int:
        """Play the largest mean + √(2 ln t) · width."""
        return argmax_of_bounds(self.empirical.means, self.level(), self.widths, self.bounds, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def level(self) -> float:
        return math.sqrt(2 * math.log(max(self.empirical.rounds[0], 1.0)))

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.empirical.observe(arm, trials, total)
        self.widths[arm] = self.scale / math.sqrt(self.empirical.trials[arm])

    def scores(self, rng: Rng) -> Floats:
        level = self.level()
        for arm in range(self.bounds.size):
            self.bounds[arm] = self.empirical.means[arm] + level * self.widths[arm]
        return self.bounds

    def probabilities(self, eligible: Ints) -> Floats:
        return prob_largest((self.empirical.means + self.level() * self.widths)[eligible])

    def state_dict(self) -> dict[str, Any]:
        return {"empirical": self.empirical, "widths": self.widths}


@dataclass(frozen=True)
class UCB1(Agent):
    """Plays the largest mean + scale·√(2 ln t / n).

    The default scale is the width of the reward range, or 1 where rewards are unbounded.
    """

    name: ClassVar[str] = "ucb1"

    scale: Annotated[float | None, Positive(1e100)] = None

    def start(self, problem: BanditProblem) -> UCB1State:
        low, high = problem.reward_range
        scale = self.scale or (float(high - low) if math.isfinite(high - low) else 1.0)
        arms = problem.arms
        return UCB1State(EmpiricalMeans.create(arms), np.zeros(arms), np.zeros(arms), scale)
