"""Thompson sampling with correlated draws (Agrawal, Avadhanula, Goyal and Zeevi, 2017).

Each weight is v̂ + zσ, with σ = √(50 v̂(v̂ + 1)/n) + 75 √(ln TK)/n. All items share z, the largest
of K standard normals, so that a whole set is optimistic at once. Regret is Õ(√(NT)) when no weight
exceeds 1. The constants were not checked against the paper.

Departures: an untried item counts one epoch of one purchase, in place of a first round that offers
each item alone; a negative weight counts as 0; with no known horizon, T is the epochs so far.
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
class CorrelatedDraws(NamedTuple):
    capacity: int
    horizon: float
    scale: float

    def guess(self, sales: Sales, weights: Floats, rng: Rng) -> None:
        z = rng.normal()
        for _ in range(self.capacity - 1):
            z = max(z, rng.normal())
        horizon = max(self.horizon, sales.epochs[0] + 2)
        boost = 75 * self.scale * math.sqrt(math.log(horizon * self.capacity))
        for start in range(0, weights.size, SIMD_WIDTH):
            mean, n = sales.estimate_lanes(start)
            sigma = sqrt(50 * self.scale * mean * (mean + 1.0) / n) + boost / n
            store(weights, start, mean + z * sigma)


@dataclass(frozen=True)
class MNLCorrelated(MNLAgent):
    """Thompson sampling for assortments, with one Gaussian draw that all items share."""

    name: ClassVar[str] = "mnl-correlated"

    scale: float = 1.0
    """Multiplies the constants 50 and 75, which are made for the proof and explore far too much."""

    def __post_init__(self) -> None:
        self._set_validated(scale=checks.positive("scale", self.scale, 1e6))

    def guesser(self, problem: AssortmentProblem) -> CorrelatedDraws:
        return CorrelatedDraws(problem.capacity, float(problem.steps or 0), self.scale)
