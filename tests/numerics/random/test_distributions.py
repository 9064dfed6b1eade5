import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from sortes.core.jit import kernel
from sortes.numerics.arrays import argmax
from sortes.numerics.random import distributions
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store

DRAWS = 200_000
LEVEL = 1e-4
SHAPES = [1e-4, 0.03, 0.5, 1.0, 1.01, 2.0, 7.5, 1e3, 1e12]
(UNIFORM, NORMAL, EXPONENTIAL, GAMMA, LOG_GAMMA, BETA) = range(6)


@kernel
def one_by_one(kind, a, b, out, rng):
    for i in range(out.size):
        if kind == UNIFORM:
            out[i] = rng.uniform()
        elif kind == NORMAL:
            out[i] = rng.normal()
        elif kind == EXPONENTIAL:
            out[i] = rng.exponential()
        elif kind == GAMMA:
            out[i] = rng.gamma(a)
        elif kind == LOG_GAMMA:
            out[i] = rng.log_gamma(a)
        else:
            out[i] = rng.beta(a, b)


@kernel
def by_rows(kind, a, b, out, rng):
    for i in range(len(out)):
        row = out[i]
        if kind == GAMMA:
            distributions.fill_gamma(a, row, rng)
        elif kind == BETA:
            distributions.fill_beta(a, b, row, rng)
        else:
            distributions.fill_dirichlet(a, row, rng)


@kernel
def elementary(x, out):
    for start in range(0, x.size, SIMD_WIDTH):
        lanes = load(x, start, 0.5)
        cosine, sine = simd_math.on_circle(lanes)
        store(out[0], start, simd_math.log(lanes))
        store(out[1], start, simd_math.exp(lanes))
        store(out[2], start, cosine)
        store(out[3], start, sine)


def scalars(kind, a=0.0, b=0.0, count=DRAWS, seed=1, stream=0):
    out = np.zeros(count)
    one_by_one(kind, float(a), float(b), out, Rng.from_seed(seed, stream))
    return out


def rows(kind, a, b=(), count=DRAWS):
    out = np.zeros((count, len(a)))
    by_rows(kind, np.array(a, float), np.array(b, float), out, Rng.from_seed(2))
    return out


def fit(draws, cdf):
    """A chi-squared p-value on bins that reach into both tails, and that survive underflow."""
    edges = np.quantile(draws[:5000], [0.002, 0.02, *np.linspace(0.1, 0.9, 17), 0.98, 0.998])
    edges = np.unique(edges.clip(1e-290, 1 - 1e-13) if draws.max() <= 1 else edges.clip(1e-290))
    draws = draws[5000:]
    observed = np.bincount(np.searchsorted(edges, draws), minlength=edges.size + 1)
    expected = np.diff([0, *cdf(edges), 1]) * draws.size
    return stats.chisquare(observed, expected).pvalue


@pytest.mark.parametrize(
    ("kind", "oracle"), [(UNIFORM, stats.uniform), (NORMAL, stats.norm), (EXPONENTIAL, stats.expon)]
)
def test_basic_distributions_hold_out_to_their_tails(kind, oracle):
    draws = scalars(kind, count=4_000_000)
    assert stats.kstest(draws[:DRAWS], oracle.cdf).pvalue > LEVEL
    for tail in (1e-3, 1e-5):
        for beyond in (draws > oracle.isf(tail), draws < oracle.ppf(tail)):
            assert stats.binomtest(int(beyond.sum()), draws.size, tail).pvalue > LEVEL


@pytest.mark.parametrize("lag", [1, 8, 128, 256])
def test_normals_are_independent_across_lanes_and_blocks(lag):
    draws = scalars(NORMAL)
    for power in (1, 2):
        assert stats.pearsonr(draws[lag:] ** power, draws[:-lag] ** power).pvalue > LEVEL


def test_streams_repeat_by_seed_and_are_independent():
    first = scalars(UNIFORM)
    assert np.array_equal(first, scalars(UNIFORM))
    for other in (scalars(UNIFORM, seed=2), scalars(UNIFORM, stream=1)):
        assert stats.pearsonr(first, other).pvalue > LEVEL
    openings = [Rng.from_seed(5, stream).uniform() for stream in range(300)]
    assert stats.kstest(openings, "uniform").pvalue > LEVEL


def test_interpreted_draws_equal_compiled_ones():
    rng = Rng.from_seed(1)
    interpreted = [rng.beta(0.5, 3.0) for _ in range(200)]
    assert interpreted == pytest.approx(scalars(BETA, 0.5, 3.0, 200), rel=1e-9)


def test_gamma_from_tiny_to_huge_shapes():
    together = rows(GAMMA, SHAPES)
    for column, shape in enumerate(SHAPES):
        cdf = stats.gamma(shape).cdf if shape < 1e9 else stats.norm(shape, math.sqrt(shape)).cdf
        assert fit(together[:, column], cdf) > LEVEL
        assert fit(scalars(GAMMA, shape), cdf) > LEVEL


def test_log_gamma_is_right_where_gamma_underflows():
    draws = scalars(LOG_GAMMA, 1e-4)
    error = math.sqrt(special.polygamma(1, 1e-4) / DRAWS)
    assert abs(draws.mean() - special.digamma(1e-4)) < 4 * error


@pytest.mark.parametrize("b", SHAPES)
def test_beta_from_tiny_to_huge_shapes(b):
    # Draws within 1e-13 of 1 cannot be told apart, so the larger shape comes second.
    shapes = [a for a in SHAPES if a <= b]
    together = rows(BETA, shapes, [b] * len(shapes), DRAWS // 2)
    for column, a in enumerate(shapes):
        oracle = stats.beta(a, b)
        cdf = oracle.cdf if a < 1e9 else stats.norm(oracle.mean(), oracle.std()).cdf
        assert fit(together[:, column], cdf) > LEVEL
        assert fit(scalars(BETA, a, b, DRAWS // 2), cdf) > LEVEL


def test_neighbouring_beta_draws_are_independent():
    draws = rows(BETA, [1, 2, 3, 1.5, 2], [2, 1, 1.2, 2, 3])
    both = np.hstack([draws[1:], draws[:-1]])
    assert np.abs(np.corrcoef(both.T) - np.eye(10)).max() < 4.5 / math.sqrt(DRAWS)


def test_a_gamma_without_its_rejection_step_is_caught():
    centre = 2.0 - 1 / 3
    planted = centre * np.abs(1 + scalars(NORMAL) / math.sqrt(9 * centre)) ** 3
    assert fit(planted, stats.gamma(2.0).cdf) < LEVEL


@pytest.mark.parametrize(
    "weights",
    [[1e-4] * 3, [0.04] * 25, [0, 0.5, 1, 0, 2, 30, 0.01, 4, 4, 0], [1e12, 3e12, 1, 0.2]],
)
def test_dirichlet_has_beta_marginals(weights):
    draws = rows(-1, weights, count=50_000)
    assert np.allclose(draws.sum(axis=1), 1, rtol=1e-14)
    for column, weight in enumerate(weights):
        if weight == 0:
            assert not draws[:, column].any()
            continue
        oracle = stats.beta(weight, sum(weights) - weight)
        cdf = oracle.cdf if weight < 1e9 else stats.norm(oracle.mean(), oracle.std()).cdf
        assert fit(draws[:, column], cdf) > LEVEL


def test_lane_functions_are_accurate_to_the_last_digits():
    turns = np.random.default_rng(0).random(10_001)
    for x, row, oracle in (
        (np.concatenate([turns, 10 ** (600 * turns - 300)]), 0, np.log),
        (1400 * turns - 700, 1, np.exp),
    ):
        out = np.zeros((4, x.size))
        elementary(x, out)
        assert np.allclose(out[row], oracle(x), rtol=1e-15, atol=0)
    out = np.zeros((4, turns.size))
    elementary(turns, out)
    assert np.abs(out[2] + 1j * out[3] - np.exp(2j * np.pi * (turns - 0.5))).max() < 1e-14


@given(st.lists(st.sampled_from([-math.inf, -1.0, 0.0, 2.0, math.inf]), min_size=1, max_size=30))
def test_argmax_finds_a_largest_value(values):
    assert values[argmax(np.array(values), Rng.from_seed(0))] == max(values)


class Fixed:
    def __init__(self, values):
        self.values = values

    def sample_lanes(self, start, rng):
        return load(self.values, start, 99.0)


@pytest.mark.parametrize("tied", [[2, 10], [1, 3, 17]])
def test_ties_break_evenly(tied):
    values, rng = np.zeros(19), Rng.from_seed(3)
    values[tied] = 1
    picks = [distributions.argmax_of_samples(Fixed(values), np.zeros(19), rng) for _ in range(300)]
    counts = np.bincount(picks, minlength=19)
    assert counts[tied].sum() == 300
    assert stats.chisquare(counts[tied]).pvalue > LEVEL
