import numpy as np
import pytest
from scipy import stats

import sortes
from sortes.posteriors.summaries import BetaPosteriors, StudentTPosteriors


@pytest.mark.parametrize(("a", "b"), [(1000, 1e9), (1000, 3e12), (2, 1e12), (0.01, 1e10)])
def test_intervals_of_rare_events_match_the_gamma_limit(a, b):
    expected = stats.gamma(a).ppf([0.05, 0.95]) / b
    np.testing.assert_allclose(
        np.ravel(BetaPosteriors([a], [b]).interval(0.9)), expected, rtol=1e-5
    )


def test_an_arm_with_data_gets_the_textbook_t_interval():
    rewards = np.random.default_rng(0).exponential(size=(2, 12)) * [[1], [1000]]
    posteriors = StudentTPosteriors.from_moments([12, 12], rewards.mean(1), rewards.var(1) * 12)
    expected = stats.ttest_1samp(rewards, 0, axis=1).confidence_interval(0.95)
    np.testing.assert_allclose(posteriors.interval(0.95), expected)


@pytest.mark.parametrize(
    ("trials", "means", "sum_sq_dev"),
    [
        ([0, 1, 2, 50], [np.nan, 3, 4, 5], [np.nan, 0, 2, 80]),
        ([40, 40], [0, 2], [0, 900]),
        ([1, 1], [5, 6], [0, 0]),
        ([9, 9, 0], [7, 7, 0], [0, 0, 0]),
    ],
)
def test_thin_data_leaves_doubt_and_assumes_no_unit(trials, means, sum_sq_dev):
    dollars = StudentTPosteriors.from_moments(trials, means, sum_sq_dev)
    cents = StudentTPosteriors.from_moments(
        trials, np.multiply(means, 100), np.multiply(sum_sq_dev, 100**2)
    )
    assert (dollars.scales > 0).all()
    np.testing.assert_allclose(cents.interval(0.9), np.multiply(dollars.interval(0.9), 100))


def test_noise_is_borrowed_only_within_an_experiment():
    together = StudentTPosteriors.from_moments(
        [1, 9, 1, 9], [1, 2, 1e6, 2e6], [0, 8, 0, 8e12], starts=[0, 2]
    )
    assert together.scales[:2] == pytest.approx(together.scales[2:] / 1e6)


def test_a_prior_is_weighed_by_precision():
    prior = [0, 10, np.nan], [1, 3, np.nan]
    posteriors = StudentTPosteriors.from_moments([100, 0, 100], [2, 0, 2], [9900, 0, 9900])
    posteriors = posteriors.with_prior(*prior, tried=np.array([True, False, True]))
    assert posteriors.locs == pytest.approx([1, 10, 2])
    assert posteriors.scales == pytest.approx([0.5**0.5, 3, 1])


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: BetaPosteriors.from_counts([5, 5], [6, 0]),
        lambda: BetaPosteriors.from_counts([5, 5], [1, 1, 1]),
        lambda: BetaPosteriors.from_counts([5, -1], [1, 0]),
        lambda: BetaPosteriors([0], [1]),
        lambda: StudentTPosteriors.from_moments([5], [np.nan], [1]),
        lambda: StudentTPosteriors.from_moments([5, 5], [1, 1], [1, 1], starts=[0, 2]),
        lambda: StudentTPosteriors([0], [1], [1]),
    ],
)
def test_bad_input(misuse):
    with pytest.raises(sortes.InputError):
        misuse()


def test_densities_match_scipy():
    points = np.linspace(0.299, 0.301, 9)
    a, b = np.array([[0.5], [3], [3e8]]), np.array([[2], [1], [7e8]])
    found = BetaPosteriors(a[:, 0], b[:, 0]).density(points)
    np.testing.assert_allclose(found, stats.beta.pdf(points, a, b), rtol=1e-4, atol=1e-100)
    found = StudentTPosteriors([0, 0.3, 0], [2, 0.001, 0], [2.5, np.inf, 4]).density(points)
    expected = stats.t.pdf(points, 2.5, 0, 2), stats.norm.pdf(points, 0.3, 0.001), 0 * points
    np.testing.assert_allclose(found, expected)
