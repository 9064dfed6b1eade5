import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sortes
from sortes import Bandit, envs
from sortes.posteriors.empirical_bayes import LEARNED, Pooled

UNBOUNDED = -math.inf, math.inf


def regret(env, agent, steps, runs, **options):
    return sortes.simulate(env, agent, steps, runs, workers=1, **options).regret[:, -1]


def assert_lower(ours, theirs, ratio):
    error = math.hypot(stats.sem(ours), ratio * stats.sem(theirs))
    assert ours.mean() + 3 * error < ratio * theirs.mean()


def fitted(rewards, binary=False):
    pooled = Pooled.start(len(rewards), (0, 1) if binary else UNBOUNDED, binary)
    for arm, own in enumerate(rewards):
        pooled.ledger.add(arm, own.size, own.sum(), own.var() * own.size)
        pooled.ledger.extend_range(own.min(), own.max())
    pooled.fit()
    return pooled


def test_the_pooled_prior_recovers_the_law_of_the_rates():
    rng, law = np.random.default_rng(0), stats.beta(6, 114)
    rates = law.rvs(500, random_state=rng)
    learned = stats.beta(
        *fitted(rng.random((500, 1000)) < rates[:, None], binary=True).shared[LEARNED]
    )
    assert learned.mean() == pytest.approx(law.mean(), abs=4 * law.std() / math.sqrt(500))
    assert learned.std() == pytest.approx(law.std(), rel=4 / math.sqrt(500))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: rng.normal(-3e6, 50, size),
        lambda rng, size: (rng.random(size) < 0.05) * rng.lognormal(4, 1, size),
    ],
)
def test_the_posterior_is_as_wide_as_the_standard_error(draw):
    rewards = draw(np.random.default_rng(0), (3, 20_000)) * np.array([[1], [1 + 1e-5], [1]])
    rewards[2] = rewards[2].mean() + 2 * (rewards[2] - rewards[2].mean())
    pooled = fitted(rewards)
    for arm, own in enumerate(rewards):
        expected = pooled.noise.scaled_sd(stats.sem(own))
        assert stats.beta.std(*pooled.shapes(arm, LEARNED)) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    ("means", "steps", "batch", "ratio"),
    [
        ([0.5, *[0.4] * 9], 10_000, 1, 0.85),
        (np.linspace(0.01, 0.04, 50), 10_000, 1, 0.7),
        ([0.02, 0.025, 0.03, 0.015], 10_000, 500, 0.95),
    ],
)
def test_it_loses_less_than_the_textbook_agent(means, steps, batch, ratio):
    ours, theirs = (
        regret(envs.Bernoulli(means), agent, steps, 600, batch=batch, fast_forward=False)
        for agent in ("thompson", "beta-thompson")
    )
    assert_lower(ours, theirs, ratio)


def test_no_run_sticks_to_a_worse_arm():
    late = sortes.simulate(envs.Bernoulli([0.9, 0.7]), "thompson", 10_000, 2000, checkpoints=2)
    assert np.diff(late.regret).max() < 0.5 * 5000 * 0.2


def test_regret_grows_no_faster_than_the_lai_robbins_line():
    env = envs.Bernoulli([0.5, 0.3, 0.3])
    result = sortes.simulate(env, "thompson", 10**6, 30, workers=1, checkpoints=[10**4])
    growth = np.diff(result.regret).ravel()
    assert 0 < growth.mean() < env.lai_robbins() * math.log(100) + 3 * stats.sem(growth)


@pytest.mark.parametrize("losses", [1, 4])
def test_a_lottery_that_starts_badly_still_beats_a_sure_thing(losses):
    bandit, rng = Bandit(["sure", "lottery"], "real", seed=0), np.random.default_rng(0)
    bandit.update_many(["sure"] * 100 + ["lottery"] * losses, [50] * 100 + [0] * losses)
    for _ in range(5000):
        arm = bandit.choose()
        bandit.update(arm, 50 if arm == "sure" else 100 * (rng.random() < 0.7))
    assert bandit.report()["lottery"].trials > 4000


def test_revenue_is_learned_at_any_scale():
    small, large = (
        regret(envs.Revenue([0.1, 0.05, 0.02], [unit, 4 * unit, 5 * unit]), "thompson", 10**4, 50)
        for unit in (2.0**-30, 2.0**30)
    )
    assert small * 2.0**60 == pytest.approx(large)
    assert large.mean() < 0.2 * 10**4 * 0.1 * 2.0**30


def test_forgetting_follows_a_change_of_the_best_arm():
    env = envs.Switching([0.7, 0.3], period=2000)
    ours = regret(env, "thompson:half_life=100", 20_000, 20)
    assert ours.mean() < 0.15 * 20_000 * 0.4


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.sampled_from([0, 0.1, 1]) | st.floats(-1e100, 1e100)),
        max_size=30,
    )
)
def test_any_rewards_leave_a_proper_allocation(events):
    bandit = Bandit(4, "real")
    for arm, reward in events:
        bandit.update(arm, reward)
    assert sum(bandit.allocation().values()) == pytest.approx(1)
