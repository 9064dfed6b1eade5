"""Exponential envelopes over the tails of a posterior, which let us draw from a tail with no CDF.

A log-concave density lies below its tangent in log space. So beyond a threshold it lies below an
exponential of known `mass` and `rate`: propose from that with chance `mass`, thin by the ratio of
the densities, and what survives is exactly the posterior's draws beyond the threshold.
"""

import math
from typing import NamedTuple, Protocol

from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import stirling_error
from sortes.posteriors.beta import Beta
from sortes.posteriors.gaussian import Gaussian

ABOVE, BELOW = 1.0, -1.0


class Belief(NamedTuple):
    """One arm's posterior, whose mean is total / weight."""

    total: float
    weight: float


class Tails(Protocol):
    def belief(self, arm: int) -> Belief: ...
    def deviation(self, belief: Belief) -> float: ...
    def draw(self, belief: Belief, rng: Rng) -> float: ...

    def envelope(self, belief: Belief, threshold: float, side: float) -> tuple[float, float]:
        """The mass and rate; a mass of 1 where the threshold is not in that tail."""

    def log_ratio(self, belief: Belief, threshold: float, shift: float) -> float:
        """The log of the density at threshold + shift over that at the threshold."""


@compiled
class BetaTails(NamedTuple):
    posterior: Beta

    def belief(self, arm: int) -> Belief:
        successes = self.posterior.alphas[arm]
        return Belief(successes, successes + self.posterior.betas[arm])

    def deviation(self, belief: Belief) -> float:
        total, weight = belief
        return math.sqrt(max(total * (weight - total), 0.0) / (weight + 1)) / weight

    def draw(self, belief: Belief, rng: Rng) -> float:
        return rng.beta(belief.total, belief.weight - belief.total)

    def envelope(self, belief: Belief, threshold: float, side: float) -> tuple[float, float]:
        a, b = belief.total, belief.weight - belief.total
        if side == ABOVE:
            return _upper_beta_envelope(a, b, threshold, 1 - threshold)
        return _upper_beta_envelope(b, a, 1 - threshold, threshold)

    def log_ratio(self, belief: Belief, threshold: float, shift: float) -> float:
        if not -threshold < shift < 1 - threshold:
            return -math.inf
        a, b = belief.total, belief.weight - belief.total
        rise, fall = math.log1p(shift / threshold), math.log1p(-shift / (1 - threshold))
        return (a - 1) * rise + (b - 1) * fall


@compiled
class GaussianTails(NamedTuple):
    posterior: Gaussian

    def belief(self, arm: int) -> Belief:
        return Belief(self.posterior.totals[arm], self.posterior.weights[arm])

    def deviation(self, belief: Belief) -> float:
        return self.posterior.sd / math.sqrt(belief.weight)

    def draw(self, belief: Belief, rng: Rng) -> float:
        return belief.total / belief.weight + self.deviation(belief) * rng.normal()

    def envelope(self, belief: Belief, threshold: float, side: float) -> tuple[float, float]:
        deviation = self.deviation(belief)
        z = side * (threshold - belief.total / belief.weight) / deviation
        if not z > 0:
            return 1.0, 1.0
        return min(math.exp(-z * z / 2) / (z * math.sqrt(2 * math.pi)), 1.0), z / deviation

    def log_ratio(self, belief: Belief, threshold: float, shift: float) -> float:
        distance = threshold - belief.total / belief.weight
        return -shift * (distance + shift / 2) * belief.weight / self.posterior.sd**2


@compiled
def propose(
    tails: Tails, belief: Belief, threshold: float, side: float, rate: float, rng: Rng
) -> float:
    """Thin one proposal from the envelope: a draw beyond the threshold, or NaN."""
    excess = rng.exponential()
    shift = side * excess / rate
    kept = tails.log_ratio(belief, threshold, shift) + excess > -rng.exponential()
    return threshold + shift if kept else math.nan


@compiled
def draw_short_of(tails: Tails, belief: Belief, threshold: float, side: float, rng: Rng) -> float:
    """A draw on condition that it is not in that tail."""
    while True:
        value = tails.draw(belief, rng)
        if side * (value - threshold) <= 0:
            return value


@compiled(inline=False)
def _upper_beta_envelope(a: float, b: float, x: float, rest: float) -> tuple[float, float]:
    """For the tail above x, where rest is 1 - x. With a < 1, x^(a-1) only helps it to fall."""
    rate = (b - 1) / rest - max(a - 1, 0.0) / x
    if not (a > 0 and x > 0 and rest > 0 and rate > 0):
        return 1.0, 1.0
    # Stirling's form: differences of lgamma lose every digit at counts of 1e12.
    surplus = x * b - rest * a
    exponent = a * math.log1p(surplus / a) + b * math.log1p(max(-surplus / b, -1.0))
    exponent += stirling_error(a + b) - stirling_error(a) - stirling_error(b)
    density = math.exp(exponent) * math.sqrt(a * b / (2 * math.pi * (a + b))) / (x * rest)
    return min(density / rate, 1.0), rate
