import math

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import InputError, Rng
from sortes.core.jit import kernel

DRAWS, LEVEL = 100_000, 1e-4
BINOMIAL, POISSON, HYPERGEOMETRIC, GAMMA = range(4)


@kernel
def fill_counts(kind, counts, real, out, rng):
    for i in range(out.size):
        if kind == BINOMIAL:
            out[i] = rng.binomial(counts[0], real)
        elif kind == POISSON:
            out[i] = rng.poisson(real)
        elif kind == HYPERGEOMETRIC:
            out[i] = rng.hypergeometric(counts[0], counts[1], counts[2])
        else:
            out[i] = round(rng.gamma(real))


@kernel
def fill_rows(weights, out, rng):
    for i in range(len(out)):
        draw = rng.dirichlet(weights)
        for j in range(draw.size):
            out[i, j] = draw[j]


def draw(kind, counts=(0,), real=0.0, size=DRAWS):
    out = np.zeros(size, np.int64)
    fill_counts(kind, np.array(counts), float(real), out, Rng.from_seed(1))
    return out


def fit(draws, oracle):
    edges = np.unique(np.floor(oracle.ppf([1e-3, *np.linspace(0.02, 0.98, 18), 0.999])))
    edges = edges[oracle.cdf(edges) < 1 - 1e-4]
    observed = np.bincount(np.searchsorted(edges, draws), minlength=edges.size + 1)
    return stats.chisquare(observed, np.diff([0, *oracle.cdf(edges), 1]) * draws.size).pvalue


@pytest.mark.parametrize(
    ("trials", "p"), [(7, 0.3), (100, 0.5), (5000, 0.001), (5000, 0.998), (10**9, 0.37)]
)
def test_binomial(trials, p):
    assert fit(draw(BINOMIAL, [trials], p), stats.binom(trials, p)) > LEVEL


@pytest.mark.parametrize("mean", [0.05, 3, 17.5, 300, 1e7])
def test_poisson(mean):
    assert fit(draw(POISSON, real=mean), stats.poisson(mean)) > LEVEL


@pytest.mark.parametrize(
    ("good", "bad", "draws"),
    [(5, 7, 4), (300, 200, 400), (3, 900, 500), (9000, 40, 700), (2000, 5000, 1000)],
)
def test_hypergeometric(good, bad, draws):
    oracle = stats.hypergeom(good + bad, good, draws)
    assert fit(draw(HYPERGEOMETRIC, [good, bad, draws]), oracle) > LEVEL


def test_a_binomial_is_told_from_a_hypergeometric():
    assert fit(draw(BINOMIAL, [1000], 2 / 7), stats.hypergeom(7000, 2000, 1000)) < LEVEL


HUGE = 10**15


@pytest.mark.parametrize(
    ("kind", "counts", "real", "mean", "variance"),
    [
        (BINOMIAL, [HUGE], 0.25, HUGE / 4, HUGE * 3 / 16),
        (POISSON, [0], HUGE, HUGE, HUGE),
        (GAMMA, [0], HUGE, HUGE, HUGE),
        (HYPERGEOMETRIC, [HUGE, 3 * HUGE, 2 * HUGE], 0, HUGE / 2, HUGE * 3 / 16),
    ],
)
def test_counts_of_1e15_are_normal_and_use_every_digit(kind, counts, real, mean, variance):
    draws = draw(kind, counts, real)
    assert stats.kstest((draws - mean) / math.sqrt(variance), "norm").pvalue > LEVEL
    assert kind == GAMMA or stats.chisquare(np.bincount(draws % 8)).pvalue > LEVEL


def test_rare_events_among_1e15_are_poisson():
    p = 2.0**-48
    oracle = stats.poisson(HUGE * p)
    assert fit(draw(BINOMIAL, [HUGE], p), oracle) > LEVEL
    assert fit(HUGE - draw(BINOMIAL, [HUGE], 1 - p), oracle) > LEVEL
    assert fit(draw(HYPERGEOMETRIC, [10**7, HUGE, 3 * 10**8]), stats.poisson(3)) > LEVEL


def test_counts_that_are_certain():
    assert set(draw(BINOMIAL, [10**9], 0, 9)) == set(draw(POISSON, size=9)) == {0}
    assert set(draw(BINOMIAL, [10**9], 1, 9)) == {10**9}
    for counts, good in (((50, 0, 30), 30), ((0, 50, 30), 0), ((40, 50, 90), 40), ((4, 5, 0), 0)):
        assert set(draw(HYPERGEOMETRIC, counts, size=9)) == {good}


def test_dirichlet_has_beta_marginals():
    weights, draws = np.array([0, 0.3, 1, 40]), np.zeros((20_000, 4))
    fill_rows(weights, draws, Rng.from_seed(0))
    assert np.allclose(draws.sum(axis=1), 1)
    assert not draws[:, 0].any()
    for column, weight in zip(draws.T[1:], weights[1:], strict=True):
        assert stats.kstest(column, stats.beta(weight, weights.sum() - weight).cdf).pvalue > LEVEL


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("beta", (0, 0)),
        ("beta", (2, math.nan)),
        ("beta", (math.inf, 2)),
        ("gamma", (-1,)),
        ("gamma", (math.inf,)),
        ("integer", (0,)),
        ("bernoulli", (math.nan,)),
        ("bernoulli", (1.5,)),
        ("binomial", (-1, 0.5)),
        ("poisson", (math.nan,)),
        ("hypergeometric", (2, 2, 5)),
        ("dirichlet", ([0, 0],)),
        ("dirichlet", ([1, -1],)),
    ],
)
def test_an_impossible_parameter_is_refused(method, arguments):
    with pytest.raises(InputError, match=f"rng.{method} needs"):
        getattr(Rng.from_seed(0), method)(*arguments)


def test_compiled_code_refuses_it_too():
    with pytest.raises(InputError, match=r"rng\.poisson needs"):
        draw(POISSON, real=-1)


@pytest.mark.parametrize("values", [[1.0, math.nan], []])
def test_the_public_argmax_refuses_nan(values):
    with pytest.raises(InputError, match="no NaN"):
        sortes.argmax(np.array(values), Rng.from_seed(0))
