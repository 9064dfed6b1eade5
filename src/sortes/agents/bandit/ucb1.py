"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002): play the largest mean + √(2 ln t / n).

For rewards in [0, 1], regret is at most 8 Σ ln T / Δᵢ + (1 + π²/3) Σ Δᵢ. We multiply the bonus by
the width of any other bounded range, which keeps that guarantee.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.bandit.common.empirical_means import Averages
from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.distributions import argmax_of_draws
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH, Vec, load, store

_FEW_ARMS = 3


@compiled
class UpperBounds(NamedTuple):
    averages: Averages
    widths: Floats
    bounds: Floats
    level: Floats
    scale: float

    def sample_lanes(self, start: int, rng: Rng) -> Vec:
        """The bounds, as draws that do not vary."""
        bonus = self.level[0] * load(self.widths, start, 0.0)
        return load(self.averages.means, start, 0.0) + bonus

    def scores(self, rng: Rng) -> Floats:
        self.raise_level()
        for start in range(0, self.bounds.size, SIMD_WIDTH):
            store(self.bounds, start, self.sample_lanes(start, rng))
        return self.bounds

    def raise_level(self) -> None:
        self.level[0] = math.sqrt(2 * math.log(max(self.averages.rounds[0], 1.0)))

    def act(self, rng: Rng) -> int:
        self.raise_level()
        if self.bounds.size > _FEW_ARMS:
            return argmax_of_draws(self, self.bounds, rng)
        # With few arms the CPU guesses these branches without waiting for a reward.
        top, best, ties = -math.inf, 0, 0
        for arm in range(self.bounds.size):
            bound = self.averages.means[arm] + self.level[0] * self.widths[arm]
            if bound >= top:
                ties = ties + 1 if bound == top else 1
                if ties == 1 or rng.integer(ties) == 0:
                    top, best = bound, arm
        return best

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.observe(arm, 1.0, reward)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.averages.observe(arm, trials, total)
        self.widths[arm] = self.scale / math.sqrt(self.averages.pulls[arm])


@dataclass(frozen=True)
class UCB1(Agent):
    """Plays the largest mean + scale·√(2 ln t / n).

    The default scale is the width of the reward range, or 1 where rewards are unbounded.
    """

    name: ClassVar[str] = "ucb1"

    scale: float | None = None

    def __post_init__(self) -> None:
        if self.scale is not None:
            self._set_validated(scale=checks.positive("scale", self.scale, 1e100))

    def start(self, problem: BanditProblem) -> UpperBounds:
        low, high = problem.reward_range
        scale = self.scale or (float(high - low) if math.isfinite(high - low) else 1.0)
        arms = problem.arms
        return UpperBounds(Averages.empty(arms), np.zeros(arms), np.zeros(arms), np.zeros(1), scale)
