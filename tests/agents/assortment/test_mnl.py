from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import envs
from sortes.agents.registry import AGENTS

WEIGHTS, REVENUES = np.array([0.9, 0.2, 0.6, 1.5, 0.1]), np.array([0.5, 1.0, 0.8, 0.3, 0.9])
SHOP = envs.Assortment(WEIGHTS, REVENUES, capacity=2)
OFFERS = np.array([np.isin(range(5), s) for k in range(3) for s in combinations(range(5), k)])
STEPS = 300


def earnings(weights):
    return OFFERS @ (weights * REVENUES) / (1 + OFFERS @ weights)


def estimates(bought, epochs):
    return np.where(epochs > 0, bought / np.maximum(epochs, 1), 1), np.maximum(epochs, 1)


def thompson(bought, epochs, epoch, rng):
    return 1 / rng.beta(epochs + 1, bought + 1) - 1


def correlated(bought, epochs, epoch, rng, scale=0.02):
    horizon = max(STEPS, epoch + 1)
    mean, n = estimates(bought, epochs)
    sigma = (
        np.sqrt(50 * scale * mean * (mean + 1) / n) + 75 * scale * np.log(2 * horizon) ** 0.5 / n
    )
    return np.maximum(mean + rng.normal(size=2).max() * sigma, 0)


def ucb(bought, epochs, epoch, rng, scale=0.02):
    mean, n = estimates(bought, epochs)
    width = 48 * scale * np.log(5**0.5 * epoch + 1) / n
    return mean + np.sqrt(mean * width) + width


def plain_regret(guess, rng):
    """One run, an epoch at a time, with a search over all sets."""
    bought, epochs, gaps = np.zeros(5), np.zeros(5), earnings(WEIGHTS).max() - earnings(WEIGHTS)
    regret, now, epoch = 0.0, 0, 1
    while now < STEPS:
        choice = earnings(guess(bought, epochs, epoch, rng)).argmax()
        attraction = WEIGHTS * OFFERS[choice]
        customers = rng.geometric(1 / (1 + attraction.sum()))
        regret += gaps[choice] * min(customers, STEPS - now)
        if customers > 1:
            bought += rng.multinomial(customers - 1, attraction / attraction.sum())
        epochs += OFFERS[choice]
        now, epoch = now + customers, epoch + 1
    return regret


each_agent = pytest.mark.parametrize(
    ("spec", "guess"),
    [
        ("mnl-thompson", thompson),
        ("mnl-correlated:scale=0.02", correlated),
        ("mnl-ucb:scale=0.02", ucb),
    ],
)


@each_agent
def test_the_weights_of_an_epoch_have_the_distribution_of_the_formula(spec, guess):
    state = AGENTS.resolve(spec).start(SHOP.problem(STEPS))
    purchases, no_purchases, epochs = state.counts
    purchases[:], no_purchases[:], epochs[0] = [0, 0, 3, 40, 700], [0, 5, 2, 90, 500], 600
    ours, stream, rng = np.zeros((600, 5)), sortes.Rng.from_seed(0), np.random.default_rng(0)
    for row in ours:
        state.start_epoch(REVENUES, stream)
        row[:] = state.epoch.weights
    plain = np.array([guess(purchases, no_purchases, 601, rng) for _ in range(4000)])
    assert stats.ks_2samp(ours.clip(0).round(9), plain.round(9)).pvalue.min() > 1e-3


@each_agent
def test_regret_matches_a_plain_loop(spec, guess):
    rng = np.random.default_rng(0)
    plain = [plain_regret(guess, rng) for _ in range(400)]
    ours = sortes.simulate(SHOP, spec, steps=STEPS, runs=4000, seed=0, workers=1).regret[:, -1]
    assert stats.ttest_ind(ours, plain).pvalue > 1e-3


@pytest.mark.parametrize("spec", ["mnl-thompson", "mnl-correlated", "mnl-ucb"])
def test_regret_grows_slower_than_time(spec):
    times = [50_000, 500_000]
    result = sortes.simulate(SHOP, spec, steps=times[1], checkpoints=times, runs=4, seed=0)
    early, late = result.regret.mean(axis=0)
    assert late < 10**0.5 * early


def test_customers_follow_the_logit_model():
    shop = envs.Assortment([0.5, 2.0, 1.5], [3, 3, 3], capacity=9)
    result = sortes.simulate(shop, "mnl-ucb", steps=100_000, runs=1, seed=0)
    assert result.regret[0, -1] == pytest.approx(0, abs=1e-6)
    assert stats.chisquare(result.visits[0], np.array([0.5, 2, 1.5, 1]) * 20_000).pvalue > 1e-3
    sales = result.visits[0, :3].sum()
    assert result.realized_regret[0, -1] == pytest.approx(100_000 * 2.4 - 3 * sales, abs=1e-3)


def test_ties_break_at_random():
    shop = envs.Assortment([1e9] * 4, [1] * 4, capacity=1)
    visits = sortes.simulate(shop, "mnl-ucb", steps=1, runs=2000, seed=0).visits.sum(axis=0)
    assert stats.chisquare(visits[:4]).pvalue > 1e-3


def test_the_best_set():
    offer, revenue = SHOP.best()
    assert offer == np.flatnonzero(OFFERS[earnings(WEIGHTS).argmax()]).tolist()
    assert revenue == pytest.approx(earnings(WEIGHTS).max())


def test_random_shops_differ_between_runs():
    shop = envs.RandomAssortment(items=20, capacity=3)
    result = sortes.simulate(shop, "mnl-thompson", steps=20_000, runs=30, seed=0)
    assert len(set(result.visits[:, :-1].argmax(axis=1))) > 10
    assert result.regret[:, -1].max() < 0.01 * 20_000


@pytest.mark.parametrize(
    "settings",
    [([1, 2], [1], 1), ([1, -2], [1, 1], 1), ([1], [np.nan], 1), ([1], [1], 0), ([], [], 1)],
)
def test_impossible_shops(settings):
    with pytest.raises(sortes.InputError):
        envs.Assortment(*settings)
