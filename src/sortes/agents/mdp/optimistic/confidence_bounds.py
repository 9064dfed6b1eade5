"""UCRL3's confidence bounds, each of which holds at all sample sizes at once."""

import math

from sortes.core.jit import compiled

_PEELING = 1.12
_BISECTIONS = 16


@compiled(inline=False)
def mean_bound(mean: float, variance: float, samples: float, delta: float) -> float:
    """An upper bound on a mean in [0, 1]: the least of 1, Bernstein's and Hoeffding's."""
    level = _peeled_level(samples, delta)
    bernstein = math.sqrt(2 * variance * level) + 7 * level / 3
    hoeffding = math.sqrt(_mixture_level(samples, delta) / 2)
    return min(mean + bernstein, mean + hoeffding, 1.0)


@compiled(inline=False)
def prob_bound(p_hat: float, side: float, samples: float, delta: float) -> float:
    """The plausible probability that is furthest from `p_hat`, above it (side 1) or below (-1)."""
    peeled, mixed = _peeled_level(samples, delta), _mixture_level(samples, delta / 2)
    max_gap = 1 - p_hat if side > 0 else p_hat
    # The bracket holds Bernstein's bound, so the precision keeps up as the interval narrows.
    near, far = 0.0, min(max_gap, math.sqrt(2 * p_hat * (1 - p_hat) * peeled) + 3 * peeled)
    for _ in range(_BISECTIONS):
        gap = (near + far) / 2
        prob = p_hat + side * gap
        variance = prob * (1 - prob)
        proxy = variance if side > 0 and prob >= 0.5 else _variance_proxy(prob)
        if gap <= min(math.sqrt(2 * variance * peeled) + peeled / 3, math.sqrt(2 * proxy * mixed)):
            near = gap
        else:
            far = gap
    return p_hat + side * far


@compiled
def _variance_proxy(prob: float) -> float:
    """The sub-Gaussian constant of a Bernoulli variable (Kearns and Saul, 1998)."""
    if not 0 < prob < 1:
        return 0.0
    return 0.25 if abs(prob - 0.5) < 1e-6 else (0.5 - prob) / math.log(1 / prob - 1)


@compiled
def _peeled_level(samples: float, delta: float) -> float:
    slices = math.log(_PEELING * samples) * math.log(_PEELING**2 * samples)
    return _PEELING * math.log(slices / (math.log(_PEELING) ** 2 * delta)) / samples


@compiled
def _mixture_level(samples: float, delta: float) -> float:
    return (1 + 1 / samples) * math.log(math.sqrt(samples + 1) / delta) / samples
