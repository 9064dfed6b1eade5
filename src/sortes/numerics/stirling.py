"""Stirling's formula, for densities whose normalising constants cancel at counts of 1e12."""

import math

from sortes.core.jit import compiled


@compiled(inline=False)
def stirling_error(x: float) -> float:
    """ln Γ(x) less Stirling's formula for it."""
    # Not by lgamma, of which Python has a version that rounds differently.
    error = 0.0
    while x < 16:
        error, x = error + (x + 0.5) * math.log1p(1 / x) - 1, x + 1
    inverse = 1 / x
    square = inverse * inverse
    return error + inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680)))
