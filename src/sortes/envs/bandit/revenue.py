"""A bandit that pays like a shop: mostly nothing, and now and then a skewed amount."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.envs.bandit.arms import LARGEST_SETTING, check_arms
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng


@compiled
class RevenueArms(NamedTuple):
    rates: Floats
    amounts: Floats
    sigma: float
    cap: float
    medians: Floats
    best: float

    def reset(self, rng: Rng) -> None:
        pass

    def mean(self, arm: int) -> float:
        return float(self.rates[arm] * self.amounts[arm])

    def best_mean(self) -> float:
        return self.best

    def step(self, arm: int, rng: Rng) -> float:
        if rng.uniform() >= self.rates[arm]:
            return 0.0
        return min(float(self.medians[arm]) * math.exp(self.sigma * rng.normal()), self.cap)


@dataclass(frozen=True)
class Revenue(Environment):
    """Arms that sell at the given rates, for lognormal amounts with the given means.

    `sigma` is the standard deviation of an amount's logarithm. With `cap`, larger amounts are cut
    down to it, which lowers their means and lets agents for bounded rewards play.
    """

    rates: Sequence[float] = (0.05, 0.04, 0.03)
    amounts: Sequence[float] = (40.0, 60.0, 70.0)
    sigma: float = 1.0
    cap: float | None = None

    def __post_init__(self) -> None:
        rates = checks.numbers("rates", self.rates, 0, 1)
        amounts = checks.numbers("amounts", self.amounts, 1 / LARGEST_SETTING, LARGEST_SETTING)
        if amounts.size != check_arms(rates.size):
            raise InputError(f"there are {rates.size:,} rates but {amounts.size:,} amounts")
        self._set_validated(
            rates=tuple(rates.tolist()),
            amounts=tuple(amounts.tolist()),
            sigma=checks.number("sigma", self.sigma, 0, 5),
            cap=None if self.cap is None else checks.positive("cap", self.cap, LARGEST_SETTING),
        )

    def problem(self, steps: int) -> BanditProblem:
        highest = self.cap or math.inf
        return BanditProblem(arms=len(self.rates), reward_range=(0.0, highest), steps=steps)

    def start(self, steps: int) -> RevenueArms:
        rates, amounts = np.array(self.rates), np.array(self.amounts)
        medians = amounts * math.exp(-(self.sigma**2) / 2)
        if self.cap is not None:
            from scipy.special import ndtr

            deviations = np.log(self.cap / medians) / max(self.sigma, 1e-100)
            amounts = amounts * ndtr(deviations - self.sigma) + self.cap * ndtr(-deviations)
        best = float((rates * amounts).max())
        return RevenueArms(rates, amounts, self.sigma, self.cap or math.inf, medians, best)
