"""A bandit that pays like a shop: mostly nothing, and now and then a skewed amount."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Positive, Range
from sortes.envs.bandit.arms import LARGEST_SETTING, check_arms
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Environment
from sortes.numerics.random.rng import Rng
from sortes.posteriors.arm_stats import between_sum_sq_dev

_AMOUNTS = Range(1 / LARGEST_SETTING, LARGEST_SETTING)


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
        return self.sale(arm, rng)

    def sale(self, arm: int, rng: Rng) -> float:
        return min(float(self.medians[arm]) * math.exp(self.sigma * rng.normal()), self.cap)

    def reward_sums(self, arm: int, trials: int, rng: Rng) -> tuple[float, float]:
        sales, total, sum_sq_dev = rng.binomial(trials, self.rates[arm]), 0.0, 0.0
        if self.sigma == 0:
            total = sales * min(self.medians[arm], self.cap)
        else:
            for before in range(sales):
                amount = self.sale(arm, rng)
                sum_sq_dev += between_sum_sq_dev(float(before), total, 1.0, amount)
                total += amount
        zeros = float(trials - sales)
        return total, sum_sq_dev + between_sum_sq_dev(float(sales), total, zeros, 0.0)

    def max_summed_rewards(self) -> int:
        """Amounts that vary are drawn one by one, which takes time."""
        return checks.MAX_COUNT if self.sigma == 0 else 10**5


@dataclass(frozen=True)
class Revenue(Environment):
    """Arms that sell at the given rates, for lognormal amounts with the given means.

    `sigma` is the standard deviation of an amount's logarithm. With `cap`, larger amounts are cut
    down to it, which lowers their means and lets agents for bounded rewards play.
    """

    rates: Annotated[Sequence[float], Range(0, 1)] = (0.05, 0.04, 0.03)
    amounts: Annotated[Sequence[float], _AMOUNTS] = (40.0, 60.0, 70.0)
    sigma: Annotated[float, Range(0, 5)] = 1.0
    cap: Annotated[float | None, Positive(LARGEST_SETTING)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        rates, amounts = check_arms(len(self.rates)), len(self.amounts)
        if rates != amounts:
            raise InputError(f"there are {rates:,} rates but {amounts:,} amounts")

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
