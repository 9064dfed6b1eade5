"""How a contextual agent turns its posterior into the scores of one round."""

import math
from typing import NamedTuple

from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.numerics.simd.vector import Vec, sqrt


@compiled
class Rule(NamedTuple):
    """A score is its mean plus (optimism + spread · a standard normal) · `widening` · its sd."""

    spread: float
    optimism: float = 0.0
    patience: float = 0.0

    def widening(self, neglect: Vec) -> Vec:
        return sqrt(1.0 + self.patience * neglect)


@compiled
def require_number(top_score: float) -> None:
    """Otherwise an arm that is not eligible could win."""
    if not top_score > -math.inf:
        raise InputError("no arm has a score: the model holds numbers that are out of range")
