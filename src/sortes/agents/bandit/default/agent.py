"""The default agent's state: sharpened posterior draws, and now and then an optimistic round.

Sharpening alone would let an unlucky best arm starve. The optimistic rounds prevent that: they play
the highest upper bound, which for a neglected arm keeps rising. The costly parts, the pooled prior
and the bounds, are refitted only as the counts grow by a tenth or so.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.agents.bandit.common.probabilities import prob_largest, prob_largest_beta
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import argmax
from sortes.numerics.random.distributions import argmax_of_samples
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import kl_upper_bound, log1p
from sortes.posteriors.arm_stats import ArmStats
from sortes.posteriors.beta import Beta
from sortes.posteriors.empirical_bayes import LEARNED, VAGUE, Pooled

OPTIMISM, _SHARPNESS, _HORIZON, _TRUST, _ROUNDS_LEFT = range(5)

_FULL_SHARPNESS = 4.0
_OPTIMISM, _EARLY_OPTIMISM = 0.23, 0.5
_EARLY_ROUNDS_AN_ARM = 8
# How far a bound allows for a rare high reward that a noisy arm has not yet shown.
_TAIL_RISK = 0.1


@compiled
class Tempered(NamedTuple):
    pooled: Pooled
    sharpened: Beta
    draws: Floats
    bounds: Floats
    bonuses: Floats
    refit_trials: Floats
    dials: Floats

    @classmethod
    def start(cls, pooled: Pooled) -> Self:
        arms = pooled.ledger.trials.size
        draws, bounds, bonuses, refit_trials = (np.zeros(arms) for _ in range(4))
        uniform = Beta(np.ones(arms), np.ones(arms))
        return cls(pooled, uniform, draws, bounds, bonuses, refit_trials, np.zeros(5))

    def arm_stats(self) -> ArmStats:
        return self.pooled.ledger

    def probabilities(self, eligible: Ints) -> Floats:
        optimism, (alphas, betas) = float(self.dials[OPTIMISM]), self.sharpened
        drawn = prob_largest_beta(alphas[eligible], betas[eligible])
        return optimism * prob_largest(self.bounds[eligible]) + (1 - optimism) * drawn

    def set_prior(self, arms: Ints, first: Floats, second: Floats, real: bool) -> bool:
        if not real:
            mean = first / (first + second)
            first, second = mean, np.sqrt(mean * (1 - mean) / (first + second + 1))
        self.pooled.prior_means[arms], self.pooled.prior_sds[arms] = first, second
        return True

    def scores(self, rng: Rng) -> Floats:
        if rng.uniform() < self.dials[OPTIMISM]:
            return self.bounds
        argmax_of_samples(self.sharpened, self.draws, rng)
        return self.draws

    def act(self, rng: Rng) -> int:
        if rng.uniform() < self.dials[OPTIMISM]:
            return argmax(self.bounds, rng)
        return argmax_of_samples(self.sharpened, self.draws, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        ledger, noise = self.pooled.ledger, self.pooled.noise
        is_extreme = ledger.record(arm, reward)
        self.dials[_ROUNDS_LEFT] -= 1
        if is_extreme or self.dials[_ROUNDS_LEFT] < 0:
            self.refit()
        elif ledger.trials[arm] > self.refit_trials[arm]:
            self.refit_arms(arm, arm + 1)
        else:
            trials = self.dials[_SHARPNESS] * noise.worths[arm]
            self.sharpened.observe(arm, trials, trials * noise.scaled(reward))
            alpha, beta = self.sharpened.alphas[arm], self.sharpened.betas[arm]
            self.bounds[arm] = alpha / (alpha + beta) + self.bonuses[arm]

    @compiled(inline=False)
    def refit(self) -> None:
        self.pooled.fit()
        arms, rounds = self.draws.size, 0.0
        for trials in self.pooled.ledger.trials:
            rounds += trials
        early = _EARLY_ROUNDS_AN_ARM * arms
        # Up to two rewards, it is plain Thompson sampling.
        optimism = _OPTIMISM + _EARLY_OPTIMISM * early / (rounds + early)
        self.dials[OPTIMISM] = optimism if rounds > 2 else 0.0
        self.dials[_SHARPNESS] = min(1 + max(rounds - 2, 0.0) / 10, _FULL_SHARPNESS)
        self.dials[_HORIZON] = 2.2 * (rounds + early) / arms**0.7
        self.dials[_TRUST] = min(arms / 12, 3.0)
        self.dials[_ROUNDS_LEFT] = rounds / 8 + arms / 16
        self.refit_arms(0, arms)

    @compiled(inline=False)
    def refit_arms(self, first: int, end: int) -> None:
        for arm in range(first, end):
            self.refit_arm(arm)

    def refit_arm(self, arm: int) -> None:
        ledger = self.pooled.ledger
        alpha, beta = self.pooled.shapes(arm, LEARNED)
        self.sharpened.alphas[arm] = alpha * self.dials[_SHARPNESS]
        self.sharpened.betas[arm] = beta * self.dials[_SHARPNESS]
        if ledger.trials[arm] == 0:
            # Drawn a little low, since it also gets the optimistic rounds until its rewards come.
            doubt = math.sqrt(1 / alpha + 1 / beta)
            self.sharpened.betas[arm] *= 1 + doubt * (self.dials[_SHARPNESS] - 1) / 10
        mean = alpha / (alpha + beta)
        # The second bound rescues an arm that is better than the learned prior can believe.
        trust = self.dials[_TRUST]
        bound = max(self.upper_bound(arm, LEARNED, 0.0), self.upper_bound(arm, VAGUE, trust))
        self.bonuses[arm], self.bounds[arm] = bound - mean, bound
        self.refit_trials[arm] = ledger.trials[arm] * (1 + 1 / 16)

    def upper_bound(self, arm: int, prior: int, discount: float) -> float:
        """KL-UCB+, at a level that grows from 0.7 to 1 times ln(horizon / pulls)."""
        noise = self.pooled.noise
        alpha, beta = self.pooled.shapes(arm, prior)
        mean, pulls = alpha / (alpha + beta), (alpha + beta) / noise.worths[arm]
        neglect = log1p(self.dials[_HORIZON] / pulls)
        level = neglect * (0.7 + 0.3 * neglect / (neglect + 12)) - discount
        if level < 0:
            return 0.0
        if noise.binary:
            return kl_upper_bound(mean, level / (alpha + beta), 0.2)
        # As with Student's t, a few rewards may understate the noise.
        bound = kl_upper_bound(mean, level * (1 + 4 / (pulls + 6)) / (alpha + beta), 0.2)
        # An arm that always paid the same has shown nothing of its noise.
        risk = 1.0 if noise.is_constant(self.pooled.ledger, arm) else _TAIL_RISK
        return max(bound, 1 - (1 - mean) * math.exp(-risk * level / (pulls + 1)))
