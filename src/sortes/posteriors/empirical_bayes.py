"""Beta posteriors whose prior is learned from all the arms together (empirical Bayes)."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.special import bernoulli_kl
from sortes.posteriors.arm_stats import ArmStats
from sortes.posteriors.dispersion import Dispersion

_PASSES = 6


@compiled
class EmpiricalBayes(NamedTuple):
    """Means are on the scale of `dispersion`, and a strength is the sum of a Beta's shapes."""

    stats: ArmStats
    dispersion: Dispersion
    effective_trials: Floats
    prior_mean: Floats
    prior_strength: Floats
    best_mean: Floats
    """The largest posterior mean under that prior."""
    given_means: Floats
    given_sds: Floats
    """A user's own prior, in the units of rewards. It is NaN for an arm with the learned one."""
    vague_arms: float
    """How many arms with a vague prior count in the fit, so that little data cannot sharpen it."""
    max_surprise: float
    """Under the prior, the best arm is never more surprising than this many nats."""

    @classmethod
    def create(
        cls, arms: int, dispersion: Dispersion, vague_arms: float, max_surprise: float
    ) -> Self:
        learned = np.full(1, 0.5), np.full(1, 2.0), np.full(1, 0.5)
        given = np.zeros(arms), np.full(arms, math.nan)
        stats = ArmStats.create(arms)
        return cls(stats, dispersion, np.zeros(arms), *learned, *given, vague_arms, max_surprise)

    def posterior(self, arm: int, phi: float) -> tuple[float, float]:
        """The mean and strength of the arm's Beta posterior, where its dispersion is `phi`."""
        mean, strength = self.prior_mean[0], self.prior_strength[0]
        if not math.isnan(self.given_sds[arm]):
            mean = _inside(self.dispersion.scaled(self.given_means[arm]))
            variance = max((self.given_sds[arm] / self.dispersion.width[0]) ** 2, 1e-40)
            least = 1e-6 if self.dispersion.binary else 1.0
            strength = max(mean * (1 - mean) / variance - 1, least)
        trials = self.stats.trials[arm] / phi
        mean += (self.dispersion.mean(self.stats, arm) - mean) * trials / (strength + trials)
        return _inside(mean), strength + trials

    @compiled(inline=False)
    def fit(self, lowest: float) -> None:
        """Fit the scale, given a low reward that was seen, and then the prior."""
        if not self.dispersion.binary:
            highest = -math.inf
            for arm in range(self.given_sds.size):
                if not math.isnan(self.given_sds[arm]):
                    lowest = min(lowest, self.given_means[arm] - self.given_sds[arm])
                    highest = max(highest, self.given_means[arm] + self.given_sds[arm])
            self.dispersion.fit(self.stats, lowest, max(highest - lowest, 0.0))
        self.fit_prior()

    def fit_prior(self) -> None:
        """Match the prior's moments to those of the posteriors that it gives, a few times over."""
        stats, dispersion, arms = self.stats, self.dispersion, self.effective_trials.size
        total, weight = 1.0, 2.0
        for arm in range(arms):
            trials = self.effective_trials[arm] = stats.trials[arm] / dispersion.of_arm(stats, arm)
            total, weight = total + trials * dispersion.mean(stats, arm), weight + trials
        mean = best = _inside(total / weight)
        strength = _vague_strength(mean)
        for _ in range(_PASSES):
            count, shift, best = self.vague_arms, 0.0, mean
            variance = count * mean * (1 - mean) / (_vague_strength(mean) + 1)
            for arm in range(arms):
                trials = self.effective_trials[arm]
                if trials > 0:
                    step = (dispersion.mean(stats, arm) - mean) * trials / (strength + trials)
                    doubt = (mean + step) * (1 - mean - step) / (strength + trials + 1)
                    count, shift, best = count + 1, shift + step, max(best, mean + step)
                    variance += step * step + doubt
            mean = _inside(mean + shift / count)
            strength = max(mean * (1 - mean) * count / variance - 1, _vague_strength(mean) / 2)
        surprise = strength * bernoulli_kl(mean, _inside(best))
        self.prior_mean[0], self.best_mean[0] = mean, best
        self.prior_strength[0] = strength / max(surprise / self.max_surprise, 1.0)


@compiled
def _vague_strength(mean: float) -> float:
    """The strength of the Beta of this mean whose smaller shape is 1."""
    return 1 / min(mean, 1 - mean)


@compiled
def _inside(mean: float) -> float:
    return min(max(mean, 1e-30), 1 - 1e-15)
