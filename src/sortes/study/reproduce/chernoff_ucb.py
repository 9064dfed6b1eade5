"""The UCB that Chapelle and Li (2011) set beside Thompson sampling, from a Chernoff bound.

It plays the largest k/m + √(2 (k/m) ln(1/δ) / m) + 2 ln(1/δ) / m, with δ = 1/√t, for an arm that
has k successes in m trials. Until feedback comes, it has no reason to play another arm.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng

_UNDECIDED = -1


@compiled
class ChernoffUCBState(NamedTuple):
    successes: Floats
    trials: Floats
    bounds: Floats
    choice: Ints

    def act(self, rng: Rng) -> int:
        if self.choice[0] == _UNDECIDED:
            self.choose(rng)
        return int(self.choice[0])

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.successes[arm] += reward
        self.trials[arm] += 1
        self.choice[0] = _UNDECIDED

    @compiled(inline=False)
    def choose(self, rng: Rng) -> None:
        level = math.log(self.trials.sum() + 1) / 2
        for arm in range(self.bounds.size):
            m = self.trials[arm]
            mean = self.successes[arm] / max(m, 1.0)
            self.bounds[arm] = (
                mean + math.sqrt(2 * mean * level / m) + 2 * level / m if m else math.inf
            )
        self.choice[0] = argmax(self.bounds, rng)


@dataclass(frozen=True)
class ChernoffUCB(Agent):
    def start(self, problem: BanditProblem) -> ChernoffUCBState:
        successes, trials, bounds = (np.zeros(problem.arms) for _ in range(3))
        return ChernoffUCBState(successes, trials, bounds, np.full(1, _UNDECIDED))
