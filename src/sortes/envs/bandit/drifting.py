"""Bernoulli bandits whose means change. Regret is dynamic: against each round's best arm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.envs.bandit.arms import ArmCount, GivenMeans
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng

_MOVES_PER_TIMESCALE = 256


@compiled
class SwitchingArms(NamedTuple):
    means: Floats
    rounds: Ints
    period: int
    best: float

    def reset(self, rng: Rng) -> None:
        self.rounds[0] = 0

    def mean(self, arm: int) -> float:
        return float(self.means[(arm + self.rounds[0] // self.period) % self.means.size])

    def best_mean(self) -> float:
        return self.best

    def step(self, arm: int, rng: Rng) -> float:
        reward = rng.bernoulli(self.mean(arm))
        self.rounds[0] += 1
        return reward


@dataclass(frozen=True)
class Switching(GivenMeans):
    """Bernoulli arms that each take the next arm's mean after every `period` rounds."""

    means: Annotated[Sequence[float], Range(0, 1)]
    period: Annotated[int, Range(1)] = 1000

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=len(self.means), binary=True, steps=steps)

    def start(self, steps: int) -> SwitchingArms:
        means = np.array(self.means)
        return SwitchingArms(means, np.zeros(1, np.int64), self.period, max(self.means))


@compiled
class DriftingArms(NamedTuple):
    offsets: Floats
    means: Floats
    best: Floats
    rounds_left: Ints
    period: int
    correlation: float
    odds: float
    spread: float

    def reset(self, rng: Rng) -> None:
        self.move(0.0, rng)

    def mean(self, arm: int) -> float:
        return float(self.means[arm])

    def best_mean(self) -> float:
        return float(self.best[0])

    def step(self, arm: int, rng: Rng) -> float:
        reward = rng.bernoulli(self.means[arm])
        self.rounds_left[0] -= 1
        if self.rounds_left[0] == 0:
            self.move(self.correlation, rng)
        return reward

    @compiled(inline=False)
    def move(self, correlation: float, rng: Rng) -> None:
        self.best[0], self.rounds_left[0] = 0.0, self.period
        jump = self.spread * math.sqrt(1 - correlation * correlation)
        for arm in range(self.means.size):
            self.offsets[arm] = correlation * self.offsets[arm] + jump * rng.normal()
            self.means[arm] = self.odds / (self.odds + math.exp(-self.offsets[arm]))
            self.best[0] = max(self.best[0], self.means[arm])


@dataclass(frozen=True)
class Drifting(Environment):
    """Bernoulli arms whose means wander around `rate`, and forget their past in `timescale` rounds.

    Each arm's log odds are an Ornstein-Uhlenbeck process whose standard deviation is `spread`.
    """

    arms: ArmCount = 5
    timescale: Annotated[int, Range(1)] = 10_000
    rate: Annotated[float, Range(1e-9, 1 - 1e-9)] = 0.5
    spread: Annotated[float, Range(0, 20)] = 1.0

    def problem(self, steps: int) -> BanditProblem:
        return BanditProblem(arms=self.arms, binary=True, steps=steps)

    def start(self, steps: int) -> DriftingArms:
        period = max(self.timescale // _MOVES_PER_TIMESCALE, 1)
        return DriftingArms(
            offsets=np.zeros(self.arms),
            means=np.zeros(self.arms),
            best=np.zeros(1),
            rounds_left=np.zeros(1, np.int64),
            period=period,
            correlation=math.exp(-period / self.timescale),
            odds=self.rate / (1 - self.rate),
            spread=self.spread,
        )
