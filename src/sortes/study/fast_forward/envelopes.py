"""Exponential envelopes over the tails of a posterior, which let us draw from a tail with no CDF.

A log-concave density lies below its tangent in log space. So beyond a threshold it lies below an
exponential of known `mass` and `rate`: propose from that with probability `mass`, thin by the
ratio of the densities, and what survives is exactly the posterior's draws beyond the threshold.
"""

import math
from typing import NamedTuple, Protocol

from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import stirling_error
from sortes.posteriors.beta import Beta
from sortes.posteriors.gaussian import Gaussian

ABOVE, BELOW = 1.0, -1.0


class ArmPosterior(NamedTuple):
    """One arm's posterior, whose mean is total / weight."""

    total: float
    weight: float


class Tails(Protocol):
    def posterior_of(self, arm: int) -> ArmPosterior: ...
    def deviation(self, posterior: ArmPosterior) -> float: ...
    def draw(self, posterior: ArmPosterior, rng: Rng) -> float: ...

    def envelope(
        self, posterior: ArmPosterior, threshold: float, side: float
    ) -> tuple[float, float]:
        """The mass and rate; a mass of 1 where the threshold is not in that tail."""

    def log_ratio(self, posterior: ArmPosterior, threshold: float, shift: float) -> float:
        """The log of the density at threshold + shift over that at the threshold."""


@compiled
class BetaTails(NamedTuple):
    posterior: Beta

    def posterior_of(self, arm: int) -> ArmPosterior:
        successes = self.posterior.alphas[arm]
        return ArmPosterior(successes, successes + self.posterior.betas[arm])

    def deviation(self, posterior: ArmPosterior) -> float:
        total, weight = posterior
        return math.sqrt(max(total * (weight - total), 0.0) / (weight + 1)) / weight

    def draw(self, posterior: ArmPosterior, rng: Rng) -> float:
        return rng.beta(posterior.total, max(posterior.weight - posterior.total, 1e-300))

    def envelope(
        self, posterior: ArmPosterior, threshold: float, side: float
    ) -> tuple[float, float]:
        a, b = posterior.total, posterior.weight - posterior.total
        if side == ABOVE:
            return _upper_beta_envelope(a, b, threshold, 1 - threshold)
        return _upper_beta_envelope(b, a, 1 - threshold, threshold)

    def log_ratio(self, posterior: ArmPosterior, threshold: float, shift: float) -> float:
        if not -threshold < shift < 1 - threshold:
            return -math.inf
        a, b = posterior.total, posterior.weight - posterior.total
        rise, fall = math.log1p(shift / threshold), math.log1p(-shift / (1 - threshold))
        return (a - 1) * rise + (b - 1) * fall


@compiled
class GaussianTails(NamedTuple):
    posterior: Gaussian

    def posterior_of(self, arm: int) -> ArmPosterior:
        return ArmPosterior(self.posterior.totals[arm], self.posterior.weights[arm])

    def deviation(self, posterior: ArmPosterior) -> float:
        return self.posterior.sd / math.sqrt(posterior.weight)

    def draw(self, posterior: ArmPosterior, rng: Rng) -> float:
        return posterior.total / posterior.weight + self.deviation(posterior) * rng.normal()

    def envelope(
        self, posterior: ArmPosterior, threshold: float, side: float
    ) -> tuple[float, float]:
        deviation = self.deviation(posterior)
        z = side * (threshold - posterior.total / posterior.weight) / deviation
        if not z > 0:
            return 1.0, 1.0
        return min(math.exp(-z * z / 2) / (z * math.sqrt(2 * math.pi)), 1.0), z / deviation

    def log_ratio(self, posterior: ArmPosterior, threshold: float, shift: float) -> float:
        distance = threshold - posterior.total / posterior.weight
        return -shift * (distance + shift / 2) * posterior.weight / self.posterior.sd**2


@compiled
def propose(
    tails: Tails, posterior: ArmPosterior, threshold: float, side: float, rate: float, rng: Rng
) -> float:
    """Thin one proposal from the envelope: a draw beyond the threshold, or NaN."""
    excess = rng.exponential()
    shift = side * excess / rate
    kept = tails.log_ratio(posterior, threshold, shift) + excess > -rng.exponential()
    return threshold + shift if kept else math.nan


@compiled
def draw_short_of(
    tails: Tails, posterior: ArmPosterior, threshold: float, side: float, rng: Rng
) -> float:
    """A draw on condition that it is not in that tail."""
    while True:
        value = tails.draw(posterior, rng)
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
