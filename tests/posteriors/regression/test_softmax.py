import numpy as np
import pytest
from scipy import optimize, special, stats

from sortes.core.jit import bind
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.softmax import BATCH, SoftmaxPosterior, sample_outcome

OUTCOMES, FEATURES = 3, 2
SIZE = OUTCOMES * FEATURES


def observations(count, seed=0):
    random = np.random.default_rng(seed)
    weights = random.normal(size=(OUTCOMES, FEATURES))
    contexts = np.column_stack([np.ones(count), random.uniform(-1, 1, count)])
    noise = random.gumbel(size=(count, OUTCOMES))
    return contexts, (contexts @ weights.T + noise).argmax(axis=1)


def fitted(contexts, outcomes, sd):
    posterior = SoftmaxPosterior.create(2, OUTCOMES, FEATURES, float(sd))
    update = bind(SoftmaxPosterior.update, posterior, 0, contexts[0], 0)
    for context, outcome in zip(contexts, outcomes, strict=True):
        update(1, context, int(outcome))
    return posterior


def laplace(contexts, outcomes, sd):
    """The mode by SciPy, and the precision by differences."""

    def gradient(w):
        probs = special.softmax(contexts @ w.reshape(OUTCOMES, FEATURES).T, axis=1)
        return ((probs - np.eye(OUTCOMES)[outcomes]).T @ contexts).ravel() + w / sd**2

    mode = optimize.root(gradient, np.zeros(SIZE)).x
    return mode, optimize.approx_fprime(mode, gradient)


@pytest.mark.parametrize(("count", "sd"), [(1, 1.5), (12, 1.5), (12, 30), (BATCH, 1.5)])
def test_it_is_the_laplace_approximation(count, sd):
    data = observations(count)
    posterior, (mode, precision) = fitted(*data, sd), laplace(*data, sd)
    root = np.triu(posterior.precision_factors[1])
    assert posterior.modes[1] == pytest.approx(mode, abs=1e-3)
    assert root.T @ root == pytest.approx(precision, rel=0.02, abs=1e-3)
    assert not posterior.modes[0].any()


def test_old_batches_are_not_forgotten():
    data = observations(40 * BATCH)
    posterior, (mode, precision) = fitted(*data, 1.5), laplace(*data, 1.5)
    error, root = posterior.modes[1] - mode, np.triu(posterior.precision_factors[1])
    assert error @ precision @ error < 0.25
    assert np.diag(root.T @ root) == pytest.approx(np.diag(precision), rel=0.05)


def test_draws_follow_the_posterior():
    data = observations(12)
    posterior, (mode, precision) = fitted(*data, 1.5), laplace(*data, 1.5)
    draws, rng = np.zeros((600, SIZE)), Rng.from_seed(0)
    for draw in draws:
        posterior.sample(1, draw, rng)
    distances = np.einsum("ni,ij,nj->n", draws - mode, precision, draws - mode)
    assert stats.kstest(distances, stats.chi2(SIZE).cdf).pvalue > 1e-3


def test_rounding_never_picks_an_impossible_outcome():
    rng = Rng.from_seed(0)
    assert {sample_outcome(np.array([0, 0.3, 0.3, 0]), rng) for _ in range(100)} == {1, 2}
