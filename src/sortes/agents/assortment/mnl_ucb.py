"""Upper confidence bounds for the MNL bandit (Agrawal, Avadhanula, Goyal and Zeevi, 2019).

In epoch ℓ each weight is v̂ + √(v̂c) + c, with c = 48 ln(√N·ℓ + 1)/n. Regret is Õ(√(NT)) when no
weight exceeds 1. The constants were not checked against the paper.

Departure: an untried item counts one epoch of one purchase, so its bound is wide, and weights
above 1 are found too.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from sortes.agents.assortment.mnl import MNLAgent, Sales
from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.assortment import AssortmentProblem
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH, sqrt, store


@compiled
class UpperBounds(NamedTuple):
    scale: float

    def guess(self, sales: Sales, weights: Floats, rng: Rng) -> None:
        level = 48 * self.scale * math.log(math.sqrt(weights.size) * (sales.epochs[0] + 1) + 1)
        for start in range(0, weights.size, SIMD_WIDTH):
            mean, n = sales.estimate_lanes(start)
            width = level / n
            store(weights, start, mean + sqrt(mean * width) + width)


@dataclass(frozen=True)
class MNLUCB(MNLAgent):
    """Offers the best assortment under an upper confidence bound on each item's weight."""

    name: ClassVar[str] = "mnl-ucb"

    scale: float = 1.0
    """Multiplies the constant 48, which is made for the proof and explores far too much."""

    def __post_init__(self) -> None:
        self._set_validated(scale=checks.positive("scale", self.scale, 1e6))

    def guesser(self, problem: AssortmentProblem) -> UpperBounds:
        return UpperBounds(self.scale)
