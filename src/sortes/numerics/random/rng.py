"""Seeded random streams, and single draws from them.

Eight xoshiro256++ generators (Blackman and Vigna) run side by side and fill a block of uniforms,
normals or exponentials at a time.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints, Words
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, Vec, load_all, sqrt, store_all

_BLOCK = 256
_LANE_IDS = np.arange(SIMD_WIDTH, dtype=np.uint64)
_UNIFORM, _NORMAL, _EXPONENTIAL = range(3)
# A probability may miss [0, 1] by a rounding error.
_HALF_AND_ROUNDING = 0.5 + 1e-9
# Up to these sizes it is quickest to draw the trials or arrivals one by one.
_FEW_TRIALS, _FEW_ARRIVALS = 24, 16
_MAX_POISSON_MEAN = 1e18


@compiled
class Rng(NamedTuple):
    """One random stream. A parameter that is out of range, or NaN, raises InputError."""

    blocks: Floats
    used: Ints
    words: Words
    key: Words

    @classmethod
    def from_seed(cls, seed: int | None, stream: int = 0) -> Self:
        """Streams of one seed are independent. A seed of None comes from the operating system."""
        key = np.random.SeedSequence(seed).generate_state(4, np.uint64).astype(np.uint64)
        words = np.zeros(4 * SIMD_WIDTH, np.uint64)
        # The blocks end in padding for lanes that are read but not used.
        rng = cls(np.ones(3 * _BLOCK + SIMD_WIDTH), np.zeros(3, np.int64), words, key)
        rng.start_stream(stream)
        return rng

    def start_stream(self, stream: int) -> None:
        """Go to the start of this seed's stream number `stream`."""
        generators = load_all(_LANE_IDS, 0) + stream * SIMD_WIDTH
        for i in range(4):
            store_all(self.words, i * SIMD_WIDTH, _scramble(_scramble(generators) + self.key[i]))
        self.used[_UNIFORM] = self.used[_NORMAL] = self.used[_EXPONENTIAL] = _BLOCK

    def uniform(self) -> float:
        """Strictly between 0 and 1."""
        return float(self.blocks[self.take(_UNIFORM, 1)])

    def normal(self) -> float:
        return float(self.blocks[self.take(_NORMAL, 1)])

    def exponential(self) -> float:
        return float(self.blocks[self.take(_EXPONENTIAL, 1)])

    def integer(self, count: int) -> int:
        """Uniform on 0 .. count - 1."""
        if not count >= 1:
            raise InputError("rng.integer needs a count of at least 1")
        return int(self.uniform() * count)

    def bernoulli(self, p: float) -> float:
        if not abs(p - 0.5) <= _HALF_AND_ROUNDING:
            raise InputError("rng.bernoulli needs a probability from 0 to 1")
        return 1.0 if self.uniform() < p else 0.0

    def gamma(self, shape: float) -> float:
        """With scale 1. A tiny shape often gives 0, as the true draw is then below 1e-308."""
        if 1 <= shape < math.inf:
            return marsaglia_tsang(shape - 1 / 3, self)
        return math.exp(self.log_gamma(shape))

    @compiled(inline=False)
    def log_gamma(self, shape: float) -> float:
        """The log of a gamma draw, which does not underflow."""
        if not 0 < shape < math.inf:
            raise InputError("rng.gamma needs a shape that is finite and above 0")
        if shape >= 1:
            return math.log(marsaglia_tsang(shape - 1 / 3, self))
        return math.log(marsaglia_tsang(shape + 2 / 3, self)) - self.exponential() / shape

    @compiled(inline=False)
    def beta(self, a: float, b: float) -> float:
        if not (a > 0 and b > 0 and a + b < math.inf):
            raise InputError("rng.beta needs two shapes that are finite and above 0")
        if min(a, b) >= 1:
            x = marsaglia_tsang(a - 1 / 3, self)
            return x / (x + marsaglia_tsang(b - 1 / 3, self))
        log_odds = self.log_gamma(a) - self.log_gamma(b)
        odds = math.exp(-abs(log_odds))
        return (odds if log_odds < 0 else 1.0) / (1 + odds)

    @compiled(inline=False)
    def dirichlet(self, weights: Floats) -> Floats:
        """A new vector of probabilities. A weight of 0 gets none."""
        draw, top, mass = np.empty(len(weights)), -math.inf, 0.0
        for i in range(draw.size):
            if not 0 <= weights[i] < math.inf:
                raise InputError("rng.dirichlet needs weights that are finite and not negative")
            draw[i] = self.log_gamma(float(weights[i])) if weights[i] > 0 else -math.inf
            top = max(top, draw[i])
        if top == -math.inf:
            raise InputError("rng.dirichlet needs a weight above 0")
        for i in range(draw.size):
            draw[i] = math.exp(draw[i] - top)
            mass += draw[i]
        for i in range(draw.size):
            draw[i] /= mass
        return draw

    @compiled(inline=False)
    def binomial(self, trials: int, p: float) -> int:
        """Exact for any size: draw the order statistic nearest `p`, and keep one side of it."""
        if not (trials >= 0 and abs(p - 0.5) <= _HALF_AND_ROUNDING):
            raise InputError("rng.binomial needs at least 0 trials, and a probability from 0 to 1")
        # Floats are too coarse near 1 to place rare failures.
        if p > 1 - 1e-6:
            return trials - _binomial(trials, 1 - p, self)
        return _binomial(trials, p, self)

    @compiled(inline=False)
    def poisson(self, mean: float) -> int:
        """Exact for any size: draw the time of an arrival near `mean`, and keep one side of it."""
        if not 0 <= mean <= _MAX_POISSON_MEAN:
            raise InputError("rng.poisson needs a mean from 0 to 1e18")
        count, left = 0, float(mean)
        while left > _FEW_ARRIVALS:
            rank = int(left)
            arrival = marsaglia_tsang(rank - 1 / 3, self)
            if arrival > left:
                return count + rank - 1 - _binomial(rank - 1, (arrival - left) / arrival, self)
            count, left = count + rank, left - arrival
        left -= self.exponential()
        while left > 0:
            count, left = count + 1, left - self.exponential()
        return count

    @compiled(inline=False)
    def hypergeometric(self, good: int, bad: int, draws: int) -> int:
        """How many good items there are among `draws` taken without replacement.

        Each item is taken independently, at the rate that is right on average. The surplus is then
        drawn back out, or the shortfall drawn from the rest, which is a far smaller problem.
        """
        if not (good >= 0 and bad >= 0 and 0 <= draws <= good + bad):
            raise InputError("rng.hypergeometric needs counts from 0, and no more draws than items")
        # The result is count + sign · (the result of the problem that is left).
        count, sign = 0, 1
        while good > 0 and bad > 0:
            if 2 * draws > good + bad:
                count, sign, draws = count + sign * good, -sign, good + bad - draws
            if bad < good:
                count, sign, good, bad = count + sign * draws, -sign, bad, good
            if good < draws:
                good, bad, draws = draws, good + bad - draws, good
            if draws <= _FEW_TRIALS:
                for _ in range(draws):
                    is_good = self.uniform() * (good + bad) < good
                    count, good, bad = count + sign * is_good, good - is_good, bad - 1 + is_good
                return count
            rate = draws / (good + bad)
            good_taken, bad_taken = _binomial(good, rate, self), _binomial(bad, rate, self)
            count, draws = count + sign * good_taken, draws - good_taken - bad_taken
            if draws < 0:
                sign, good, bad, draws = -sign, good_taken, bad_taken, -draws
            else:
                good, bad = good - good_taken, bad - bad_taken
        return count + (sign * draws if good > 0 else 0)

    def uniform_lanes(self, count: int = SIMD_WIDTH) -> Vec:
        """Only the first `count` lanes are used up; ignore the others."""
        return load_all(self.blocks, self.take(_UNIFORM, min(count, SIMD_WIDTH)))

    def normal_lanes(self, count: int = SIMD_WIDTH) -> Vec:
        return load_all(self.blocks, self.take(_NORMAL, min(count, SIMD_WIDTH)))

    def exponential_lanes(self, count: int = SIMD_WIDTH) -> Vec:
        return load_all(self.blocks, self.take(_EXPONENTIAL, min(count, SIMD_WIDTH)))

    def take(self, kind: int, count: int) -> int:
        """The index in `blocks` of `count` unused draws."""
        used = int(self.used[kind])
        if used + count > _BLOCK:
            used = 0
            _refill(self.words, self.blocks, kind)
        self.used[kind] = used + count
        return kind * _BLOCK + used


@compiled(inline=False)
def _binomial(trials: int, p: float, rng: Rng) -> int:
    successes = 0
    while trials > _FEW_TRIALS and 0 < p < 1:
        rank = min(max(int((trials + 1) * p), 1), trials)
        pivot = rng.beta(float(rank), float(trials + 1 - rank))
        if pivot <= p:
            successes, trials, p = successes + rank, trials - rank, (p - pivot) / (1 - pivot)
        else:
            trials, p = rank - 1, p / pivot
    if not 0 < p < 1:
        return successes + (trials if p >= 1 else 0)
    for _ in range(trials):
        successes += rng.uniform() < p
    return successes


@compiled(inline=False)
def marsaglia_tsang(centre: float, rng: Rng) -> float:
    """A gamma draw of shape centre + 1/3, at least 1 (Marsaglia and Tsang, 2000)."""
    scale = math.sqrt(9 * centre)
    return gamma_root(scale, rng.normal(), rng.exponential(), rng) ** 3 / (9 * scale)


@compiled(inline=False)
def gamma_root(scale: float, normal: float, slack: float, rng: Rng) -> float:
    """Test the proposal scale + normal, and go on with new ones until one is accepted.

    `slack` is the exponential draw that the log of the acceptance ratio may not fall below.
    """
    while not gamma_surely_accepts(scale, normal, slack, scale + min(normal, 0.0)):
        offset = normal / scale
        if offset > -1:
            # The usual test, expanded so that it does not cancel at shapes of 1e15.
            remainder = math.log1p(offset) - offset * (1 - offset * (0.5 - offset / 3))
            if -3 * slack < scale * scale * remainder:
                break
        normal, slack = rng.normal(), rng.exponential()
    return scale + normal


@compiled
def gamma_surely_accepts(scale: Vec, normal: Vec, slack: Vec, floor: Vec) -> Vec:
    """A test with no logarithm: the remainder is at least -offset⁴ / (4 min(1 + offset, 1))."""
    square = normal * normal
    return 12.0 * slack * scale * floor > square * square


@compiled
def _scramble(x: Vec) -> Vec:
    """SplitMix64's output function, a bijection."""
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


@compiled(inline=False)
def _refill(words: Words, blocks: Floats, kind: int) -> None:
    first, half = kind * _BLOCK, _BLOCK // 2
    _fill_uniforms(words, blocks, first)
    if kind != _UNIFORM:
        for start in range(first, first + (half if kind == _NORMAL else _BLOCK), SIMD_WIDTH):
            store_all(blocks, start, 0.0 - simd_math.log(load_all(blocks, start)))
    if kind == _NORMAL:
        # Box and Muller's transform, which has no rejections.
        for start in range(first, first + half, SIMD_WIDTH):
            radius = sqrt(2.0 * load_all(blocks, start))
            cosine, sine = simd_math.on_circle(load_all(blocks, start + half))
            store_all(blocks, start, radius * cosine)
            store_all(blocks, start + half, radius * sine)


@compiled
def _fill_uniforms(words: Words, blocks: Floats, first: int) -> None:
    a, b = load_all(words, 0), load_all(words, SIMD_WIDTH)
    c, d = load_all(words, 2 * SIMD_WIDTH), load_all(words, 3 * SIMD_WIDTH)
    for start in range(first, first + _BLOCK, SIMD_WIDTH):
        mixed = a + d
        store_all(blocks, start, simd_math.to_uniform(((mixed << 23) | (mixed >> 41)) + a))
        c, d = c ^ a, d ^ b
        a, b, c, d = a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19)
    store_all(words, 0, a)
    store_all(words, SIMD_WIDTH, b)
    store_all(words, 2 * SIMD_WIDTH, c)
    store_all(words, 3 * SIMD_WIDTH, d)
