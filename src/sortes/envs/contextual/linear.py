"""Contextual bandits whose means, or their log odds, are linear in Gaussian features."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import Environment
from sortes.interfaces.contextual import LARGEST_FEATURE, MAX_FEATURES, ContextualProblem
from sortes.numerics.arrays import dot
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng

_MAX_CELLS = 10**7


@compiled
class LinearEnvState(NamedTuple):
    coef: Floats
    context: Floats
    means: Floats
    best: Floats
    scale: float
    offset: float
    sd: float
    logistic: bool

    def reset(self, rng: Rng) -> None:
        for model in range(self.coef.shape[0]):
            fill_normal(self.coef[model], rng)

    def next_context(self, rng: Rng) -> Floats:
        rows, features = self.context.shape
        for row in range(rows):
            fill_normal(self.context[row], rng)
        self.best[0] = -math.inf
        for arm in range(self.means.size):
            model, row = (0, arm) if rows > 1 else (arm, 0)
            score = dot(self.coef[model], self.context[row]) / math.sqrt(features)
            score = self.offset + self.scale * score
            self.means[arm] = 1 / (1 + math.exp(-score)) if self.logistic else score
            self.best[0] = max(self.best[0], self.means[arm])
        return self.context

    def mean(self, arm: int) -> float:
        return float(self.means[arm])

    def best_mean(self) -> float:
        return float(self.best[0])

    def step(self, arm: int, rng: Rng) -> float:
        if self.logistic:
            return rng.bernoulli(self.mean(arm))
        return self.mean(arm) + self.sd * rng.normal()


@dataclass(frozen=True)
class _Scored(Environment):
    """Scores θ·x / √features, with standard normal θ, new each run, and x, new each round."""

    arms: Annotated[int, Range(1, checks.MAX_ARMS)] = 10
    features: Annotated[int, Range(1, MAX_FEATURES)] = 20
    shared: bool = False
    """Whether the arms have features of their own and one θ, or one x and a θ each."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.arms * self.features > _MAX_CELLS:
            raise InputError(f"arms times features may be at most {_MAX_CELLS:,}")

    def _problem(self, steps: int, *, binary: bool) -> ContextualProblem:
        return ContextualProblem(
            arms=self.arms,
            features=self.features,
            shared=self.shared,
            binary=binary,
            reward_range=(0.0, 1.0) if binary else (-math.inf, math.inf),
            steps=steps,
        )

    def _arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        models, rows = (1, self.arms) if self.shared else (self.arms, 1)
        coef, context = np.zeros((models, self.features)), np.zeros((rows, self.features))
        return coef, context, np.zeros(self.arms), np.zeros(1)


@dataclass(frozen=True)
class Linear(_Scored):
    """A contextual bandit whose rewards are linear in the features, plus Gaussian noise."""

    sd: Annotated[float, Range(0, LARGEST_FEATURE / 100)] = 1.0

    def problem(self, steps: int) -> ContextualProblem:
        return self._problem(steps, binary=False)

    def start(self, steps: int) -> LinearEnvState:
        return LinearEnvState(*self._arrays(), scale=1.0, offset=0.0, sd=self.sd, logistic=False)


@dataclass(frozen=True)
class Logistic(_Scored):
    """A contextual bandit that pays 0 or 1, with log odds linear in the features."""

    scale: Annotated[float, Range(0, 20)] = 2.0
    """The standard deviation of the log odds."""
    offset: Annotated[float, Range(-20, 20)] = 0.0
    """Their mean: -4 makes successes rare."""

    def problem(self, steps: int) -> ContextualProblem:
        return self._problem(steps, binary=True)

    def start(self, steps: int) -> LinearEnvState:
        return LinearEnvState(*self._arrays(), self.scale, self.offset, sd=0.0, logistic=True)
