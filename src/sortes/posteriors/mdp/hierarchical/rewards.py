"""A learned normal prior for the mean reward of each pair: a random-effects model.

A pair's mean is an overall mean, plus an effect of its state, one of its action, and one of its
own. The variance of each kind of effect is fitted, and so is the noise of single rewards.
Everything is on a scale where rewards run from 0 to 1.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, record
from sortes.core.jit import compiled
from sortes.posteriors.mdp.hierarchical.transitions import PSEUDO_COUNT
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class Effects(NamedTuple):
    """The effect of each state, or of each action."""

    means: Floats
    variances: Floats
    prior_variance: Floats

    @classmethod
    def create(cls, size: int, variance: float) -> Self:
        return cls(np.zeros(size), np.zeros(size), np.full(1, variance))

    @compiled(inline=False)
    def fit(self, residuals: Floats, precisions: Floats, variance_prior: float) -> float:
        """From each member's sum of residuals weighted by precision, and its sum of precisions.

        The effects are centred. Returns what was taken out of them, for the overall mean.
        """
        observed = total = 0.0
        for i in range(self.means.size):
            self.variances[i] = 1 / (precisions[i] + 1 / self.prior_variance[0])
            self.means[i] = residuals[i] * self.variances[i]
            observed, total = observed + (precisions[i] > 0), total + self.means[i]
        centre, squares = total / max(observed, 1.0), variance_prior
        for i in range(self.means.size):
            if precisions[i] > 0:
                self.means[i] -= centre
                squares += self.means[i] ** 2 + self.variances[i]
        self.prior_variance[0] = squares / (observed + PSEUDO_COUNT)
        return centre


@compiled
class RewardPrior(NamedTuple):
    by_state: Effects
    by_action: Effects
    fitted: Any
    """One record, whose fields `create` explains."""
    given_low: float
    given_high: float
    variance_prior: float
    """The squared deviation that the estimate of each variance starts from."""

    @classmethod
    def create(
        cls, states: int, actions: int, reward_range: tuple[float, float], variance_prior: float
    ) -> Self:
        fitted = record(
            low=0.0,  # The reward that is 0 on the unit scale.
            width=1.0,
            overall_mean=0.0,
            own_variance=variance_prior,  # Of the pairs' own effects.
            noise=0.25,  # The variance of a typical pair's rewards.
            noisy_share=0.5,  # The probability that a pair's rewards vary at all.
            tried=0.0,  # How many pairs have been visited.
            peak=0.0,  # What the highest single reward must at least have been.
            earned=0.0,  # The mean reward of all steps.
        )
        effects = Effects.create(states, variance_prior), Effects.create(actions, variance_prior)
        return cls(*effects, fitted, float(reward_range[0]), float(reward_range[1]), variance_prior)

    def has_range(self) -> bool:
        return math.isfinite(self.given_high - self.given_low)

    def to_unit(self, reward: float) -> float:
        return float((reward - self.fitted[0].low) / self.fitted[0].width)

    def from_unit(self, reward: float) -> float:
        return float(self.fitted[0].low + self.fitted[0].width * reward)

    def prior(self, state: int, action: int) -> tuple[float, float]:
        """The mean and variance of a pair's mean reward, before its own rewards."""
        mean = (
            self.fitted[0].overall_mean + self.by_state.means[state] + self.by_action.means[action]
        )
        unsure = self.by_state.variances[state] + self.by_action.variances[action]
        return mean, self.fitted[0].own_variance + unsure

    def strength(self, state: int, action: int) -> float:
        """The visits that the prior is worth."""
        return float(self.fitted[0].noise / self.prior(state, action)[1])

    def posterior(self, counts: TransitionCounts, state: int, action: int) -> tuple[float, float]:
        """The mean and variance of a pair's mean reward."""
        mean, variance = self.prior(state, action)
        pair = counts.pair(state, action)
        n = counts.visits[pair]
        if n == 0:
            return mean, variance
        squares = counts.reward_squares[pair] / self.fitted[0].width / self.fitted[0].width
        noise = (squares + PSEUDO_COUNT * self.fitted[0].noise) / (n - 1 + PSEUDO_COUNT)
        own = n / (n + self.strength(state, action))
        mean += own * (self.to_unit(counts.reward_means[pair]) - mean)
        return mean, (1 - own) ** 2 * variance + own**2 * noise / n

    @compiled(inline=False)
    def fit(self, counts: TransitionCounts) -> None:
        """One round of backfitting, from the last estimates."""
        self.fit_scale_and_noise(counts)
        fitted = self.fitted[0]
        for by_state in (True, False):
            effects = self.by_state if by_state else self.by_action
            residuals, precisions = np.zeros(effects.means.size), np.zeros(effects.means.size)
            for state in range(counts.states):
                for action in range(counts.actions):
                    pair, i = counts.pair(state, action), state if by_state else action
                    n = counts.visits[pair]
                    precision = n / (n * fitted.own_variance + fitted.noise)
                    others = self.prior(state, action)[0] - effects.means[i]
                    residuals[i] += precision * (self.to_unit(counts.reward_means[pair]) - others)
                    precisions[i] += precision
            fitted.overall_mean += effects.fit(residuals, precisions, self.variance_prior)
        self.fit_own_effects(counts)

    @compiled(inline=False)
    def fit_scale_and_noise(self, counts: TransitionCounts) -> None:
        """With no range given, rewards are taken to reach one sd from each pair's mean."""
        low, high, peak = math.inf, -math.inf, -math.inf
        tried = repeats = noisy = variances = steps = earned = 0.0
        for pair in range(counts.visits.size):
            n, mean = counts.visits[pair], counts.reward_means[pair]
            if n > 0:
                variance = max(counts.reward_squares[pair], 0.0) / n
                low = min(low, mean - math.sqrt(variance))
                high = max(high, mean + math.sqrt(variance))
                # Rewards above `given_low` can vary so much only if some are this high.
                peak = max(peak, mean + variance / max(mean - self.given_low, 1e-300))
                tried, repeats = tried + 1, repeats + (n - 1) / n
                noisy, variances = noisy + (variance > 0), variances + variance
                steps, earned = steps + n, earned + n * mean
        if self.has_range():
            low, high = self.given_low, self.given_high
        elif tried == 0:
            low, high = 0.0, 1.0
        fitted = self.fitted[0]
        fitted.low, fitted.width = low, high - low if high > low else abs(high) + (high == 0)
        # The first guess at the noise is that of a fair coin.
        variances = variances / fitted.width / fitted.width + self.variance_prior / 4
        fitted.noise = variances / (repeats + self.variance_prior)
        fitted.noisy_share = min((noisy + 0.5) / (repeats + 1), 1.0)
        fitted.peak = min(self.to_unit(peak), 1.0) if steps else 0.0
        fitted.tried, fitted.earned = tried, self.to_unit(earned / steps) if steps else 0.0

    @compiled(inline=False)
    def fit_own_effects(self, counts: TransitionCounts) -> None:
        """By MacKay's update, which needs few rounds even where the noise hides the effects."""
        fitted, squares, freedoms = self.fitted[0], self.variance_prior, PSEUDO_COUNT
        for state in range(counts.states):
            for action in range(counts.actions):
                pair = counts.pair(state, action)
                n = counts.visits[pair]
                if n > 0:
                    mean, variance = self.prior(state, action)
                    residual = self.to_unit(counts.reward_means[pair]) - mean
                    own = n / (n + fitted.noise / fitted.own_variance)
                    squares += own**2 * (residual**2 + variance - fitted.own_variance)
                    freedoms += own
        fitted.own_variance = squares / freedoms
