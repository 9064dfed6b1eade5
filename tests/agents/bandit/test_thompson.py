import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sortes
from sortes import Bandit, BanditProblem, Rng, agents, envs
from sortes.agents.registry import AGENTS

UNBOUNDED = -math.inf, math.inf


def regret(env, agent, steps, runs, **options):
    return sortes.simulate(env, agent, steps, runs, workers=1, **options).regret[:, -1]


def assert_lower(ours, theirs, ratio):
    error = math.hypot(stats.sem(ours), ratio * stats.sem(theirs))
    assert ours.mean() + 3 * error < ratio * theirs.mean()


def started(arms, reward_range=UNBOUNDED, binary=False):
    problem = BanditProblem(arms=arms, reward_range=reward_range, binary=binary)
    return agents.Thompson().start(problem)


def fitted(rewards, binary=False):
    model = started(len(rewards), (0, 1) if binary else UNBOUNDED, binary).model
    for arm, own in enumerate(rewards):
        model.stats.add(arm, own.size, own.sum(), own.var() * own.size)
    model.fit(float(rewards.min()))
    return model


def beta_of(mean, strength):
    return stats.beta(mean * strength, (1 - mean) * strength)


def test_the_learned_prior_recovers_the_distribution_of_the_rates():
    rng, truth = np.random.default_rng(0), stats.beta(6, 114)
    model = fitted(rng.random((500, 1000)) < truth.rvs((500, 1), random_state=rng), binary=True)
    learned = beta_of(model.prior_mean[0], model.prior_strength[0])
    assert learned.mean() == pytest.approx(truth.mean(), abs=4 * truth.std() / math.sqrt(500))
    assert learned.std() == pytest.approx(truth.std(), rel=4 / math.sqrt(500))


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
    model = fitted(rewards)
    for arm, own in enumerate(rewards):
        posterior = beta_of(*model.posterior(arm, model.dispersion.of_arm(model.stats, arm)))
        width = model.dispersion.width[0]
        assert posterior.std() * width == pytest.approx(stats.sem(own), rel=0.03)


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


@pytest.mark.parametrize(
    "env",
    [
        envs.Revenue([1, 0.2], [0.1, 1], sigma=0, cap=1),
        envs.Revenue([1, 0.1], [1, 20], sigma=0),
        envs.Revenue([1, 0.005], [0.002, 1], sigma=0, cap=1),
        envs.Revenue([1, 0.04], [3, 150], sigma=0),
    ],
)
def test_a_sure_reward_never_hides_a_larger_rare_one(env):
    visits = sortes.simulate(env, "thompson", 10**6, 200, workers=1, checkpoints=1).visits
    assert visits[:, 1].min() > 0.5 * 10**6


def test_small_first_sales_do_not_hide_a_heavy_tail():
    env = envs.Revenue([1, 0.03], [0.65, 33], sigma=1.5)
    whole, broken = (
        sortes.simulate(env, agent, 10**6, 60, workers=1, checkpoints=1).visits[:, 1].min()
        for agent in ("thompson", "thompson:heavy_tail=1e-6")
    )
    assert broken < 0.5 * 10**6 < whole


@pytest.mark.parametrize("reward_range", [(-5, 5), (-5, math.inf), UNBOUNDED])
@pytest.mark.parametrize("unlucky", [[0], [-1] * 12, [0.3, 0.31], [-2, -1, -3, -2], [0] * 9 + [1]])
@pytest.mark.parametrize("others", [[], [-4]])
def test_any_dropped_arm_comes_back(reward_range, unlucky, others):
    """While a steady leader gets every round, the dropped arm's probability does not vanish."""
    state = started(2 + len(others), reward_range)
    for arm, reward in [*((1, r) for r in unlucky), *((2, r) for r in others), (0, 1)]:
        state.update(arm, float(reward), None)
    state.arm_stats().add(0, 1e12, 1e12, 0.0)
    state.start_epoch()
    assert state.probabilities(np.array([0, 1]))[1] > 1e-3


def test_its_probabilities_are_those_of_its_choices():
    state, rng = started(3), Rng.from_seed(0)
    for arm, reward in enumerate([1.0, 0.2, 0.9, 0.4, 1.1, 0.5, 1.3, 0.7, 0.3] * 2):
        state.update(arm % 3, reward, rng)
    counts = np.bincount([state.act(rng) for _ in range(4000)], minlength=3)
    assert stats.chisquare(counts, 4000 * state.probabilities(np.arange(3))).pvalue > 1e-3


def test_its_rule_changes_only_at_epochs():
    state, rng, rules = started(2, (0, 1), binary=True), Rng.from_seed(0), set()
    for _ in range(5000):
        state.update(0, rng.bernoulli(0.5), rng)
        rules.add(state.sampler.means.tobytes())
    assert 100 < len(rules) < 300


@pytest.mark.parametrize(
    ("reward_range", "reward"), [(UNBOUNDED, 0), (UNBOUNDED, 0.1), ((0, 1), 1)]
)
def test_equal_rewards_do_not_refit_all_arms_each_time(reward_range, reward):
    state, epochs = started(20, reward_range), set()
    for turn in range(300):
        state.update(turn % 20, float(reward), None)
        epochs.add(state.rounds[0])
    assert len(epochs) < 40
    assert state.probabilities(np.arange(20)).min() > 0.01


def test_users_can_set_every_tuned_number():
    tuned = started(2).tuned
    assert len(tuned) <= 12
    for name, value in tuned._asdict().items():
        agent = AGENTS.resolve(f"thompson:{name}={value / 2 + 0.01}")
        assert agent.start(BanditProblem(arms=2)).tuned == tuned._replace(
            **{name: value / 2 + 0.01}
        )
    with pytest.raises(sortes.InputError, match="spread"):
        sortes.simulate("logistic", "thompson:spread=0.9", 10, 1)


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
