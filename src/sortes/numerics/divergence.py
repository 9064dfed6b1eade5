"""K_inf: how far a law is from any with a higher mean (Honda and Takemura, 2010)."""

import math

from sortes.core.arrays import Floats
from sortes.core.jit import compiled

_STEPS = 60
_TOLERANCE = 1e-9


@compiled(inline=False)
def divergence_to_mean(atoms: Floats, weights: Floats, target: float, ceiling: float) -> float:
    """The least KL divergence to a law on (-inf, ceiling] whose mean is `target`, a higher one.

    That is the largest mean of ln(1 - λ(X - target)/(ceiling - target)) for λ in [0, 1], found by
    Newton's method within a bracket. The weights need not sum to 1.
    """
    if target >= ceiling:
        return math.inf
    low, high, tilt, reach = 0.0, 1 - _TOLERANCE, 0.0, 1 / (ceiling - target)
    for _ in range(_STEPS):
        slope = bend = 0.0
        for i in range(atoms.size):
            excess = (atoms[i] - target) * reach
            ratio = excess / (1 - tilt * excess)
            slope -= weights[i] * ratio
            bend += weights[i] * ratio * ratio
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        if not bend > 0 or abs(slope) <= _TOLERANCE * bend or high - low <= _TOLERANCE:
            break
        tilt += slope / bend
        if not low < tilt < high:
            tilt = low + 0.9 * (high - low)
    total = mass = 0.0
    for i in range(atoms.size):
        total += weights[i] * math.log1p(-tilt * (atoms[i] - target) * reach)
        mass += weights[i]
    return total / mass
