from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from sortes.posteriors.prob_best import prob_best
from sortes.posteriors.summaries import BetaPosteriors, StudentTPosteriors


def powers(low, high, **size):
    return st.lists(st.floats(low, high), **size).map(lambda logs: 10 ** np.array(logs))


def by_scipy(distribution, points):
    """P(best) and the expected loss, from SciPy's own CDFs and adaptive quadrature."""

    def integrand(x):
        log_below = np.maximum(distribution.logcdf(x), -700)
        density = distribution.pdf(x) * np.exp(log_below.sum() - log_below)
        return np.append(density, x * density.sum())

    *p_best, best = integrate.quad_vec(integrand, *points, epsabs=1e-10)[0]
    return p_best, best - distribution.mean()


def test_a_headline_test():
    p_best, loss = prob_best(BetaPosteriors.from_counts([2539, 2629, 2661, 2551], [49, 68, 63, 39]))
    assert p_best == pytest.approx([0.0279, 0.6774, 0.2938, 0.0008], abs=5e-5)
    assert loss == pytest.approx([0.007427, 0.000879, 0.003071, 0.011436], abs=5e-7)


def test_two_small_betas():
    p_best, loss = prob_best(BetaPosteriors([2, 1], [1, 2]))
    assert p_best == pytest.approx([5 / 6, 1 / 6], abs=1e-8)
    assert loss == pytest.approx([1 / 30, 11 / 30], abs=1e-8)


@given(powers(-12, 15, min_size=1, max_size=8))
def test_power_laws_of_any_shape(shapes):
    # The largest of Beta(aᵢ, 1) draws is Beta(Σa, 1), and comes from arm i with probability aᵢ/Σa.
    p_best, loss = prob_best(BetaPosteriors(shapes, 1))
    total = shapes.sum()
    assert p_best == pytest.approx(shapes / total, abs=1e-7)
    assert loss == pytest.approx(total / (total + 1) - shapes / (shapes + 1), abs=1e-7)


@given(powers(-12, 16, min_size=4, max_size=4))
def test_swapping_success_and_failure_swaps_two_arms(shapes):
    forward, _ = prob_best(BetaPosteriors(shapes[:2], shapes[2:]))
    backward, _ = prob_best(BetaPosteriors(shapes[2:], shapes[:2]))
    assert forward == pytest.approx(backward[::-1], abs=1e-6)


def test_a_thousand_betas_against_scipy():
    rng = np.random.default_rng(0)
    trials = rng.integers(100, 50_000, 1000)
    posteriors = BetaPosteriors.from_counts(trials, rng.binomial(trials, 0.03))
    expected = by_scipy(stats.beta(posteriors.alphas, posteriors.betas), (0.02, 0.4))
    np.testing.assert_allclose(prob_best(posteriors), expected, atol=1e-7)


def test_counts_of_a_trillion():
    p_best, _ = prob_best(BetaPosteriors.from_counts([1e12, 1e12], [5e11 + 1e6, 5e11]))
    assert p_best[0] == pytest.approx(stats.norm.cdf(2**0.5), abs=1e-6)


def test_heavy_tails_against_scipy():
    locs, scales, dfs = [0.0, 0.5, 1.0, -3.0], [1.0, 0.2, 0.5, 2.0], [2.5, 30, 4, 3]
    expected = by_scipy(stats.t(dfs, locs, scales), (-np.inf, np.inf))
    np.testing.assert_allclose(
        prob_best(StudentTPosteriors(locs, scales, dfs)), expected, atol=1e-6
    )


@given(powers(-9, 9, min_size=2, max_size=2), st.floats(-4, 4), st.integers(-100, 100))
def test_two_gaussians_in_any_unit(scales, z, exponent):
    scales = scales * 10.0**exponent
    spread = np.hypot(*scales)
    p_best, loss = prob_best(StudentTPosteriors([z * spread, 0], scales))
    assert p_best[0] == pytest.approx(stats.norm.cdf(z), abs=1e-7)
    assert loss[1] / spread == pytest.approx(z * stats.norm.cdf(z) + stats.norm.pdf(z), abs=1e-7)


def test_certain_means():
    assert prob_best(StudentTPosteriors([1, 1, 0], 0))[0] == pytest.approx([0.5, 0.5, 0])
    assert prob_best(StudentTPosteriors([0, 1], [0, 1]))[0][1] == pytest.approx(stats.norm.cdf(1))


def test_experiments_in_one_call_do_not_mix():
    posteriors = BetaPosteriors([3, 5, 1, 900, 950, 2], [9, 9, 1, 100, 110, 1])
    apart = [prob_best(posteriors[part]) for part in (slice(0, 2), slice(2, 3), slice(3, 6))]
    np.testing.assert_allclose(prob_best(posteriors, [0, 2, 3]), np.hstack(apart), atol=1e-12)
    assert np.ravel(apart[1]) == pytest.approx([1, 0])


@given(powers(-12, 15, min_size=6, max_size=6), st.booleans())
def test_the_first_calls_which_are_interpreted_give_the_same_bits(numbers, rates):
    first, second = numbers[:3], numbers[3:]
    posteriors = (
        BetaPosteriors(first, second) if rates else StudentTPosteriors(first, second, 2 + first)
    )
    answers = []
    for few in (0, np.inf):
        with mock.patch("sortes.posteriors.prob_best._FEW_CALLS", few):
            answers.append(prob_best(posteriors))
    np.testing.assert_array_equal(*answers)
