"""Draws for whole arrays, eight at a time, in float64. Shapes may run from 1e-300 to 1e15."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng, gamma_root, gamma_surely_accepts
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import (
    SIMD_WIDTH,
    Vec,
    bits,
    load,
    load_all,
    lowest_bit,
    multiply_add,
    replace,
    sqrt,
    store,
    where,
)

_LANE_NUMBERS = np.arange(float(SIMD_WIDTH))
_FEW_VALUES = 3


class VectorSampler(Protocol):
    def sample_lanes(self, start: int, rng: Rng) -> Vec:
        """Draws for the indices from `start` on; lanes past the end may hold anything."""


@compiled
def fill_normal(out: Floats, rng: Rng) -> None:
    for start in range(0, out.size, SIMD_WIDTH):
        store(out, start, rng.normal_lanes(out.size - start))


@compiled(inline=False)
def fill_gamma(shapes: Floats, out: Floats, rng: Rng) -> None:
    for start in range(0, out.size, SIMD_WIDTH):
        shape = load(shapes, start, 1.0)
        over, under = _lifted_gamma(shape, out.size - start, rng)
        draw = over / under
        if bits(shape < 1.0):
            draw = draw * simd_math.exp(_log_shrinkage(shape, rng))
        store(out, start, draw)


@compiled
def fill_beta(alphas: Floats, betas: Floats, out: Floats, rng: Rng) -> None:
    for start in range(0, out.size, SIMD_WIDTH):
        store(out, start, beta_lanes(alphas, betas, start, rng))


@compiled
def beta_lanes(alphas: Floats, betas: Floats, start: int, rng: Rng) -> Vec:
    """Draws for the shapes from `start` on; lanes past the end hold anything."""
    a, b = load(alphas, start, 1.0), load(betas, start, 1.0)
    x, under_x = _lifted_gamma(a, alphas.size - start, rng)
    y, under_y = _lifted_gamma(b, alphas.size - start, rng)
    x, y = x * under_y, y * under_x
    if bits((a < 1.0) | (b < 1.0)):
        # Only the ratio of the shrinkages matters, and it cannot underflow on both sides.
        lead = _log_shrinkage(a, rng) - _log_shrinkage(b, rng)
        ratio = simd_math.exp(where(lead < 0.0, lead, 0.0 - lead))
        x, y = where(lead < 0.0, x * ratio, x), where(lead < 0.0, y, y * ratio)
    return x / (x + y)


@compiled(inline=False)
def fill_dirichlet(weights: Floats, out: Floats, rng: Rng) -> None:
    """A weight of 0 gets no mass; at least one weight must be positive."""
    top = load(out, out.size, -math.inf)
    for start in range(0, out.size, SIMD_WIDTH):
        weight = load(weights, start, 0.0)
        shrinkage = where(weight > 0.0, 0.0, -math.inf)
        if bits((weight > 0.0) & (weight < 1.0)):
            shrinkage = shrinkage + _log_shrinkage(where(weight > 0.0, weight, 1.0), rng)
        top = simd_math.maximum(top, shrinkage)
        store(out, start, shrinkage)
    top = simd_math.largest(top)
    mass = load(out, out.size, 0.0)
    for start in range(0, out.size, SIMD_WIDTH):
        weight = load(weights, start, 0.0)
        over, under = _lifted_gamma(where(weight > 0.0, weight, 1.0), out.size - start, rng)
        draw = over / under * simd_math.exp(load(out, start, -math.inf) - top)
        mass = mass + draw
        store(out, start, draw)
    mass = simd_math.total(mass)
    for start in range(0, out.size, SIMD_WIDTH):
        store(out, start, load(out, start, 0.0) / mass)


@compiled
def argmax_of_samples(sampler: VectorSampler, out: Floats, rng: Rng) -> int:
    """Fill `out` with draws and return their `argmax`, without waiting to read them back."""
    top = block = load(out, out.size, -math.inf)
    repeats = 0
    for start in range(0, out.size, SIMD_WIDTH):
        draws = sampler.sample_lanes(start, rng)
        store(out, start, draws)
        draws = where(load_all(_LANE_NUMBERS, 0) < out.size - start, draws, math.nan)
        repeats |= bits(draws == top)
        block = where(draws > top, start, block)
        top = simd_math.maximum(draws, top)
    winners = bits(top == simd_math.largest(top))
    if winners & (repeats | (winners - 1)):
        return _argmax_among_ties(out, rng)
    lane = lowest_bit(winners)
    return lane if out.size <= SIMD_WIDTH else lane + int(block[lane])


@compiled
class Normals(NamedTuple):
    """Independent normal distributions, as a sampler."""

    means: Floats
    sds: Floats

    def sample_lanes(self, start: int, rng: Rng) -> Vec:
        noise = rng.normal_lanes(self.means.size - start)
        return multiply_add(noise, load(self.sds, start, 0.0), load(self.means, start, 0.0))


@compiled
class _Bounds(NamedTuple):
    """Upper bounds, as samples that do not vary."""

    means: Floats
    level: float
    widths: Floats

    def sample_lanes(self, start: int, rng: Rng) -> Vec:
        return load(self.means, start, 0.0) + self.level * load(self.widths, start, 0.0)


@compiled
def argmax_of_bounds(means: Floats, level: float, widths: Floats, scratch: Floats, rng: Rng) -> int:
    """The `argmax` of means + level · widths."""
    if means.size > _FEW_VALUES:
        return argmax_of_samples(_Bounds(means, level, widths), scratch, rng)
    # With few values the CPU guesses these branches, and need not wait for the latest mean.
    top, best, ties = -math.inf, 0, 0
    for i in range(means.size):
        bound = means[i] + level * widths[i]
        if bound >= top:
            ties = ties + 1 if bound == top else 1
            if ties == 1 or rng.integer(ties) == 0:
                top, best = bound, i
    return best


@compiled
def clip_and_jitter(values: Floats, high: float, jitter: float, rng: Rng) -> None:
    """Clip to [0, high], then raise each value by a random share of itself, at most `jitter`."""
    for start in range(0, values.size, SIMD_WIDTH):
        value = load(values, start, 0.0)
        value = where(value > high, high, where(value > 0.0, value, 0.0))
        store(values, start, value * (1.0 + jitter * rng.uniform_lanes()))


@compiled(inline=False)
def _argmax_among_ties(values: Floats, rng: Rng) -> int:
    return argmax(values, rng)


@compiled
def _lifted_gamma(shape: Vec, count: int, rng: Rng) -> tuple[Vec, Vec]:
    """`count` gamma draws, with 1 added to each shape below 1, as fractions: division is slow."""
    scale = sqrt(multiply_add(shape, 9.0, -3.0))
    if bits(shape < 1.0):
        scale = where(shape < 1.0, sqrt(multiply_add(shape, 9.0, 6.0)), scale)
    normal, slack = rng.normal_lanes(count), rng.exponential_lanes(count)
    root = scale + normal
    sure = gamma_surely_accepts(scale, normal, slack, where(normal < 0.0, root, scale))
    # Shape 1 is the commonest and has the most rejections, but is just an exponential.
    simple = shape == 1.0
    unsure = ~bits(sure | simple) & ((1 << min(count, SIMD_WIDTH)) - 1)
    while unsure:
        lane = lowest_bit(unsure)
        unsure &= unsure - 1
        root = replace(root, lane, gamma_root(scale[lane], normal[lane], slack[lane], rng))
    return where(simple, slack, root * root * root), where(simple, 1.0, 9.0 * scale)


@compiled
def _log_shrinkage(shape: Vec, rng: Rng) -> Vec:
    """Gamma(a) is Gamma(a + 1) times U^(1/a); this is the log of that factor where a < 1."""
    return where(shape < 1.0, rng.exponential_lanes() / (0.0 - shape), 0.0)
