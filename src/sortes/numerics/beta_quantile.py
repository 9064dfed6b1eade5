"""Upper quantiles of a Beta law, for compiled loops, which cannot call SciPy's."""

import math

from sortes.core.jit import compiled


@compiled
def upper_quantile(a: float, b: float, tail: float) -> float:
    """The x that Beta(a, b) exceeds with chance `tail`, for shapes of at least 1.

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
