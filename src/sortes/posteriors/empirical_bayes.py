"""Beta posteriors whose prior is learned from all the arms together (empirical Bayes)."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.arm_stats import HIGHEST, LOWEST, ArmStats
from sortes.posteriors.dispersion import Noise

LEARNED, VAGUE = 0, 1
_PASSES = 6
_VAGUE_ARMS = 2.0


@compiled
class Pooled(NamedTuple):
    """`shared` holds the shapes of two priors: the learned one, and a vague one, which is flat
    unless rewards are rare. An arm whose `prior_sds` entry is not NaN uses its own prior.
    """

    ledger: ArmStats
    noise: Noise
    shared: Floats
    prior_means: Floats
    prior_sds: Floats

    @classmethod
    def start(cls, arms: int, reward_range: tuple[float, float], binary: bool) -> Self:
        noise = Noise.unknown(arms, reward_range, binary)
        return cls(
            ArmStats.create(arms), noise, np.ones((2, 2)), np.zeros(arms), np.full(arms, math.nan)
        )

    def shapes(self, arm: int, prior: int) -> tuple[float, float]:
        """The Beta posterior of the arm's scaled mean."""
        alpha, beta = self.shared[prior, 0], self.shared[prior, 1]
        if not math.isnan(self.prior_sds[arm]):
            mean = _inside(self.noise.scaled(self.prior_means[arm]))
            variance = max(self.noise.scaled_sd(self.prior_sds[arm]) ** 2, 1e-30)
            strength = max(mean * (1 - mean) / variance - 1, 1e-6 if self.noise.binary else 1.0)
            alpha, beta = mean * strength, (1 - mean) * strength
        trials = self.ledger.trials[arm] * self.noise.worths[arm]
        mean = self.noise.mean(self.ledger, arm)
        return alpha + trials * mean, beta + trials * (1 - mean)

    def span(self) -> tuple[float, float]:
        """The range of the rewards and prior means. Until rewards differ, priors give the unit."""
        lowest, highest = self.ledger.extremes[LOWEST], self.ledger.extremes[HIGHEST]
        deviations = 0.0 if lowest < highest else 3.0
        for arm in range(self.prior_sds.size):
            if not math.isnan(self.prior_sds[arm]):
                lowest = min(lowest, self.prior_means[arm] - deviations * self.prior_sds[arm])
                highest = max(highest, self.prior_means[arm] + deviations * self.prior_sds[arm])
        return max(lowest, self.noise.low), min(highest, self.noise.high)

    @compiled(inline=False)
    def fit(self) -> None:
        """Match the prior's moments to those of the posteriors it gives, a few times over.

        It starts vague, and vague priors count among the arms, so little data cannot sharpen it.
        """
        ledger, noise = self.ledger, self.noise
        if not noise.binary:
            lowest, highest = self.span()
            noise.fit(ledger, lowest, highest)
        total, weight = 1.0, 2.0
        for arm in range(ledger.trials.size):
            trials = ledger.trials[arm] * noise.worths[arm]
            total, weight = total + trials * noise.mean(ledger, arm), weight + trials
        mean = _inside(total / weight)
        strength = _vague_strength(mean)
        self.set_prior(VAGUE, min(mean, 0.5), _vague_strength(min(mean, 0.5)))
        for _ in range(_PASSES):
            arms, shift = _VAGUE_ARMS, 0.0
            spread = arms * mean * (1 - mean) / (_vague_strength(mean) + 1)
            for arm in range(ledger.trials.size):
                if ledger.trials[arm] > 0:
                    trials = ledger.trials[arm] * noise.worths[arm]
                    step = (noise.mean(ledger, arm) - mean) * trials / (strength + trials)
                    doubt = (mean + step) * (1 - mean - step) / (strength + trials + 1)
                    arms, shift, spread = arms + 1, shift + step, spread + step * step + doubt
            mean = _inside(mean + shift / arms)
            strength = max(mean * (1 - mean) * arms / spread - 1, _vague_strength(mean) / 2)
        self.set_prior(LEARNED, mean, strength)

    def set_prior(self, prior: int, mean: float, strength: float) -> None:
        self.shared[prior, 0], self.shared[prior, 1] = mean * strength, (1 - mean) * strength


@compiled
def _vague_strength(mean: float) -> float:
    """The sum of the shapes of the Beta of this mean whose smaller shape is 1."""
    return 1 / min(mean, 1 - mean)


@compiled
def _inside(mean: float) -> float:
    return min(max(mean, 1e-15), 1 - 1e-15)
