"""What is estimated from all pairs together.

LOW, WIDTH      the scale on which rewards run from 0 to 1
CEILING         the top of the given range on that scale, within a limit; 0 if none is given
SURPRISES       how often a pair has shown a new next state, after its first
NOVELTY         the rate at which that happens, as in a Dirichlet process
OPENNESS        from 0 to 1: that a pair may do something new; low where many only repeat themselves
VARIANCE        of a typical pair's rewards
CENTRE          the mean of the pairs' mean rewards, and CENTRE_WEIGHT the visits that it is worth
MEAN_REWARD     of all steps so far; BEST_REWARD is that of the best pair
PEAK_REWARD     what the highest single reward must at least have been
TRIES           the harmonic mean of the pairs' visits, which follows the least visited
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.mdp.transition_counts import TransitionCounts

LOW, SIMD_WIDTH, CEILING, SURPRISES, NOVELTY, OPENNESS, VARIANCE = range(7)
CENTRE, CENTRE_WEIGHT, MEAN_REWARD, BEST_REWARD, PEAK_REWARD, TRIES = range(7, 13)

# Where no range is given, rewards reach this many sd from each pair's mean, and the scale has
# this share of that range above it.
_REACH, _HEADROOM = 0.7, 0.5
# A given range is set aside while it is this many times as wide as the rewards seen.
_LOOSE = 6.0
_NARROWEST = 1e-100
_HIGHEST_CEILING = 30.0
# One pair that leads everywhere, such as a restart, says little about the others.
_MOST_SURPRISES = 20
# Openness is full down to this many surprises a repeat, and then falls as their cube. A pair counts
# ln(visits) repeats, up to a limit. The spare surprises keep a small model open.
_OPEN_RATE, _MOST_REPEATS, _SPARE_SURPRISES = 0.15, 2.0, 11.0
# Half of it is back at this many visits a pair, so that no rare move stays hidden for ever.
_REOPENING = 100.0
# The weight of a first guess at the variance, which is that of a fair coin.
_FIRST_GUESS = 0.04
_SHRINKAGE = 0.9


@compiled
class Estimates(NamedTuple):
    """As of the last plan."""

    values: Floats
    given_low: float
    given_width: float

    @classmethod
    def within(cls, low: float, high: float) -> Self:
        return cls(np.ones(TRIES + 1), float(low), float(high - low))

    def scaled(self, counts: TransitionCounts, pair: int) -> tuple[float, float]:
        """The mean of a pair's rewards and their squared deviations, on the scale from 0 to 1."""
        width = self.values[SIMD_WIDTH]
        mean = (counts.reward_means[pair] - self.values[LOW]) / width
        squares = counts.reward_squares[pair] / (width * width)
        return min(max(mean, 0.0), 1.0), min(squares, counts.visits[pair])

    @compiled(inline=False)
    def fit_scale(self, counts: TransitionCounts) -> None:
        low, high = math.inf, -math.inf
        for pair in range(counts.visits.size):
            if counts.visits[pair] > 0:
                variance = max(counts.reward_squares[pair], 0.0) / counts.visits[pair]
                reach, mean = _REACH * math.sqrt(variance), counts.reward_means[pair]
                low, high = min(low, mean - reach), max(high, mean + reach)
        width = (high - low) * (1 + _HEADROOM)
        bounded = math.isfinite(self.given_width)
        if bounded and not 0 < _LOOSE * width < self.given_width:
            low, width = self.given_low, self.given_width
        self.values[LOW] = low if math.isfinite(low) else 0.0
        self.values[SIMD_WIDTH] = width = max(width, _NARROWEST)
        ceiling = (self.given_low + self.given_width - low) / width if bounded else 0.0
        self.values[CEILING] = min(ceiling, _HIGHEST_CEILING)

    @compiled(inline=False)
    def fit_moves(self, counts: TransitionCounts, steps: float) -> None:
        surprises = counted = noisy = 0.0
        log_visits, repeats = 2.0, 1.0
        for pair in range(counts.visits.size):
            if counts.visits[pair] > 1:
                shown, log = len(counts.row(pair)) - 1, math.log(counts.visits[pair])
                surprises, counted = surprises + shown, counted + min(shown, _MOST_SURPRISES)
                log_visits, repeats = log_visits + log, repeats + min(log, _MOST_REPEATS)
                noisy += counts.reward_squares[pair] > 0
        self.values[SURPRISES], self.values[NOVELTY] = surprises, (counted + 1) / log_visits
        # At full openness, a large model of certain moves always offers some lucky draw to chase.
        rate = (_SPARE_SURPRISES + counted + noisy) / repeats
        reopened = steps / (steps + _REOPENING * counts.visits.size)
        self.values[OPENNESS] = max(min(rate / _OPEN_RATE, 1.0) ** 3, reopened)

    @compiled(inline=False)
    def fit_rewards(self, counts: TransitionCounts) -> None:
        """Call after `fit_scale`."""
        variances, variance_weight = _FIRST_GUESS / 4, _FIRST_GUESS
        tried = steps = 1e-9
        means = squared_means = inverse_visits = earned = best = peak = 0.0
        for pair in range(counts.visits.size):
            visits = counts.visits[pair]
            if visits == 0:
                continue
            mean, squares = self.scaled(counts, pair)
            variances += squares / (visits + 3)
            variance_weight += (visits - 1) / (visits + 3)
            tried, inverse_visits = tried + 1, inverse_visits + 1 / visits
            means, squared_means = means + mean, squared_means + mean * mean
            steps, earned = steps + visits, earned + visits * mean
            best = max(best, mean * visits / (visits + 0.5))
            peak = max(peak, mean + squares / (visits * mean + 1e-300))
        variance, centre = variances / variance_weight, means / tried
        scatter = max(squared_means / tried - centre * centre, 0.0)
        between = max(scatter - variance * inverse_visits / tried, scatter / 4) + 0.25 / (tried + 1)
        values = self.values
        values[VARIANCE], values[CENTRE] = variance, centre
        values[CENTRE_WEIGHT] = _SHRINKAGE * variance / between
        values[MEAN_REWARD], values[BEST_REWARD], values[PEAK_REWARD] = earned / steps, best, peak
        values[TRIES] = tried / max(inverse_visits, 1e-30) if steps >= 1 else 0.0
