"""Special functions for code that cannot call SciPy's, such as compiled loops."""

import math

from sortes.core.arrays import Floats
from sortes.core.jit import compiled

# Below this, exp and log need their slower forms, which are exact near 0.
_SMALL = 0.01
_K_INF_STEPS, _K_INF_TOLERANCE = 60, 1e-9


@compiled(inline=False)
def stirling_error(x: float) -> float:
    """ln Γ(x) less Stirling's formula, for densities whose constants cancel at counts of 1e12."""
    # Not by lgamma, of which Python has a version that rounds differently.
    error = 0.0
    while x < 16:
        error, x = error + (x + 0.5) * math.log1p(1 / x) - 1, x + 1
    inverse = 1 / x
    square = inverse * inverse
    return error + inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680)))


@compiled
def beta_upper_quantile(a: float, b: float, tail: float) -> float:
    """The x that Beta(a, b) exceeds with probability `tail`, for shapes of at least 1.

    Halley's method runs on u = ln(1 - x), in which the log of the tail is concave.
    """
    if tail >= 1:
        return 0.0
    target, size = math.log(tail), a + b
    log_norm = math.lgamma(size) - math.lgamma(a) - math.lgamma(b)
    deviations = math.sqrt(max(-2 * target - math.log(max(-4 * math.pi * target, 1.0)), 0.0))
    u = -math.log1p(a / b) - deviations * math.sqrt(a / (b * (size + 1)))
    for _ in range(50):
        x = -math.expm1(u)
        slope = b * _continued_fraction(b, a, 1 - x) / x
        miss = log_norm + b * u + (a - 1) * math.log(x) - math.log(slope) - target
        bend = miss * (b - (a - 1) * (1 - x) / x - slope) / (2 * slope)
        u -= miss / slope / (1 - bend if abs(bend) < 0.5 else 1.0)
        # Rounding leaves the log of the tail this uncertain.
        if abs(miss) < 1e-3 + 1e-14 * size:
            break
    return -math.expm1(u)


def student_t_tail(df: int, t: float) -> float:
    """P(T > t) for t ≥ 0. To import SciPy's would add a third to the time of a short command."""
    a, odds = df / 2, min(max(t, 1e-100), 1e100) ** 2 / df
    x, rest = 1 / (1 + odds), odds / (1 + odds)
    log_norm = math.lgamma(a + 0.5) - math.lgamma(a) - math.lgamma(0.5)
    front = math.exp(log_norm - a * math.log1p(odds)) * math.sqrt(rest)
    if x < (a + 1) / (a + 2.5):
        return front / (df * _continued_fraction(a, 0.5, x))
    return 0.5 - front / _continued_fraction(0.5, a, rest)


@compiled
def _continued_fraction(a: float, b: float, x: float) -> float:
    """The f in I_x(a, b) = x^a (1 - x)^b / (a B(a, b) f), by Wallis's recurrence (DLMF 8.17.22)."""
    value, numerator, denominator = 1.0, 1.0, 0.0
    for m in range(10_000):
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        numerator, denominator = value + odd * numerator, 1 + odd * denominator
        scale = 1 / (denominator + even)
        previous, value = value, (numerator + even * value) * scale
        numerator, denominator = numerator * scale, denominator * scale
        if abs(value - previous) <= 1e-11 * value:
            break
    return value


@compiled
def bernoulli_kl(p: float, q: float) -> float:
    """KL(p ‖ q), for both inside (0, 1)."""
    return p * math.log(p / q) + (1 - p) * math.log1p((q - p) / (1 - q))


@compiled
def kl_upper_bound(mean: float, divergence: float, last_step: float) -> float:
    """The q above `mean` with KL(mean ‖ q) = divergence."""
    rest = 1 - mean
    if rest <= 0 or divergence <= 0:
        return min(mean, 1.0)
    if divergence > 40 * rest:  # Then q rounds to 1.
        return 1.0
    return mean + rest * one_minus_exp(kl_upper_exponent(mean, divergence, last_step))


@compiled
def kl_upper_exponent(mean: float, divergence: float, last_step: float) -> float:
    """That bound as u = ln((1 - mean) / (1 - q)), for a mean below 1 and a divergence above 0.

    The divergence is convex in u, so Newton's method converges. It ends on a step below `last_step`
    times u, which leaves a relative error of about its square.
    """
    rest = 1 - mean
    u = (math.sqrt(2 * mean * rest * divergence) + divergence) / rest
    for _ in range(50):
        gain = rest * one_minus_exp(u)
        reached = rest * u - (mean * log1p(gain / mean) if mean > 1e-300 else 0.0)
        step = (reached - divergence) * (mean + gain) / gain
        u -= step
        if abs(step) < last_step * u:
            break
    return u


@compiled
def one_minus_exp(x: float) -> float:
    """1 - exp(-x)"""
    return 1 - math.exp(-x) if x > _SMALL else -math.expm1(-x)


@compiled
def log1p(x: float) -> float:
    return math.log(1 + x) if x > _SMALL else math.log1p(x)


@compiled(inline=False)
def k_inf(atoms: Floats, weights: Floats, target: float, ceiling: float) -> float:
    """The least KL divergence to a distribution on (-inf, ceiling] with the higher mean `target`.

    That is the largest mean of ln(1 - λ(X - target)/(ceiling - target)) for λ in [0, 1] (Honda and
    Takemura, 2010), found by Newton's method within a bracket. The weights need not sum to 1.
    """
    if target >= ceiling:
        return math.inf
    low, high, tilt, reach = 0.0, 1 - _K_INF_TOLERANCE, 0.0, 1 / (ceiling - target)
    for _ in range(_K_INF_STEPS):
        slope = bend = 0.0
        for i in range(atoms.size):
            excess = (atoms[i] - target) * reach
            ratio = excess / (1 - tilt * excess)
            slope -= weights[i] * ratio
            bend += weights[i] * ratio * ratio
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        if not bend > 0 or abs(slope) <= _K_INF_TOLERANCE * bend or high - low <= _K_INF_TOLERANCE:
            break
        tilt += slope / bend
        if not low < tilt < high:
            tilt = low + 0.9 * (high - low)
    total = mass = 0.0
    for i in range(atoms.size):
        total += weights[i] * math.log1p(-tilt * (atoms[i] - target) * reach)
        mass += weights[i]
    return total / mass
