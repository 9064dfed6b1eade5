"""The kernel that some Gaussian processes share, learned from all of them.

It is a constant plus rational quadratic kernels of four widths, which are close to Gaussian ones
and quicker to compute. A step up the marginal likelihood sets each amplitude, and the noise, to the
squares that it explains over the number that it fits (MacKay, 1992).
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, Vec, load, store
from sortes.posteriors.gp.hyperparameters import ProcessHyperparameters
from sortes.posteriors.regression.standardizer import Stored

# The amplitudes are those of the constant, the four kernels from wide to narrow, and the noise.
_NOISE = 5
_JITTER = 1e-7


@compiled
class Kernel(NamedTuple):
    amplitudes: Floats
    level: Floats
    explained: Floats
    fitted: Floats
    """These two gather what `weigh` finds, for `learn`."""

    guesses: Floats
    """Where the amplitudes start."""
    tuned: ProcessHyperparameters

    @classmethod
    def create(cls, tuned: ProcessHyperparameters) -> Self:
        widths = tuned.widest_variance, tuned.wide_variance, tuned.narrow_variance
        guesses = np.array(
            [tuned.constant_variance, *widths, tuned.narrowest_variance, tuned.noise_variance]
        )
        explained, fitted = np.zeros((2, guesses.size))
        return cls(guesses.copy(), np.full(1, tuned.prior_mean), explained, fitted, guesses, tuned)

    def stored(self) -> Stored:
        return {"amplitudes": ("-", self.amplitudes), "prior_mean": ("-", self.level)}

    def variance(self) -> float:
        parts = self.amplitudes
        return float(parts[0] + parts[1] + parts[2] + parts[3] + parts[4])

    def noise(self, weight: Vec) -> Vec:
        """The variance of the mean of this many rewards."""
        return self.amplitudes[_NOISE] / weight + _JITTER * self.variance()

    def widest(self, distances: Vec) -> Vec:
        """(1 + rate · distance² / 16)⁻¹⁶"""
        return _narrowed(_narrowed(1.0 / (1.0 + distances * (self.tuned.widest_rate / 16))))

    @compiled(inline=False)
    def at(self, distances: Floats, out: Floats) -> None:
        for start in range(0, out.size, SIMD_WIDTH):
            shape = self.widest(load(distances, start, 0.0))
            total = self.amplitudes[0] + self.amplitudes[1] * shape
            for part in range(2, _NOISE):
                shape = _narrowed(shape)
                total = total + self.amplitudes[part] * shape
            store(out, start, total)

    @compiled(inline=False)
    def weigh(
        self, i: int, weight: float, coefficients: Floats, precisions: Floats, work: Floats
    ) -> float:
        """Add the evidence of cluster i, from its row of the precision and, in work[0], distances.

        Writes each cluster's pull on the gradient to work[1], and returns their sum.
        """
        shapes, pulls = work[0, : coefficients.size], work[1, : coefficients.size]
        self.explained[_NOISE] += coefficients[i] * coefficients[i] / weight
        self.fitted[_NOISE] += precisions[i] / weight
        zero = total = load(shapes, shapes.size, 0.0)
        for part in range(_NOISE):
            explained = fitted = total = zero
            slope = self.amplitudes[part] * (1 << 2 * part)
            for start in range(0, shapes.size, SIMD_WIDTH):
                coefficient, shape, pull = load(coefficients, start, 0.0), zero + 1.0, zero
                if part == 0:
                    store(shapes, start, self.widest(load(shapes, start, 0.0)))
                else:
                    shape = load(shapes, start, 0.0)
                    store(shapes, start, _narrowed(shape))
                    pull = load(pulls, start, 0.0) + slope * shape * coefficient
                store(pulls, start, pull)
                explained, total = explained + shape * coefficient, total + pull
                fitted = fitted + shape * load(precisions, start, 0.0)
            self.explained[part] += coefficients[i] * simd_math.total(explained)[0]
            self.fitted[part] += simd_math.total(fitted)[0]
        return float(simd_math.total(total)[0])

    @compiled(inline=False)
    def learn(self, drift: float, scatter: float, merges: float) -> None:
        """One step, given the sum of all coefficients and the rewards' scatter within clusters."""
        tuned = self.tuned
        drift -= tuned.prior_mean_weight * (self.level[0] - tuned.prior_mean)
        self.level[0] += drift / (self.fitted[0] + tuned.prior_mean_weight)
        for part in range(self.amplitudes.size):
            amplitude, weight = self.amplitudes[part], tuned.variance_weight
            squares = amplitude * amplitude * self.explained[part] + weight * self.guesses[part]
            number = amplitude * self.fitted[part] + weight
            if part == _NOISE:
                squares += scatter
                number += merges
            self.amplitudes[part] = max(squares / number, 1e-6)
            self.explained[part] = self.fitted[part] = 0.0


@compiled
def _narrowed(shape: Vec) -> Vec:
    """The fourth power has half the width. The offset keeps clear of slow, denormal numbers."""
    square = shape * shape + 1e-30
    return square * square
