import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import sortes
from sortes import BanditProblem, InputError, Rng, agents, envs
from sortes.numerics.special import beta_upper_quantile, kl_upper_bound


def kl_bound_by_bisection(mean, divergence):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - divergence

    return 1.0 if excess(1 - 1e-15) <= 0 else optimize.brentq(excess, mean, 1 - 1e-15, xtol=1e-15)


def greedy(wins, trials):
    return wins / trials if trials.all() else (trials == 0) * 1.0


def ucb1(wins, trials):
    if not trials.all():
        return (trials == 0) * 1.0
    return wins / trials + np.sqrt(2 * np.log(trials.sum()) / trials)


def kl_ucb(wins, trials):
    if not trials.all():
        return (trials == 0) * 1.0
    levels = np.log(trials.sum()) / trials
    return np.array(list(map(kl_bound_by_bisection, wins / trials, levels)))


def bayes_ucb(wins, trials):
    return special.betaincinv(wins + 1, trials - wins + 1, 1 - 1 / (trials.sum() + 1))


@pytest.mark.parametrize(
    ("agent", "indexes"),
    [
        (agents.Greedy(), greedy),
        (agents.EpsilonGreedy(0), greedy),
        (agents.UCB1(), ucb1),
        (agents.KLUCB(), kl_ucb),
        (agents.BayesUCB(), bayes_ucb),
    ],
)
def test_every_choice_has_the_highest_textbook_index(agent, indexes):
    means, wins, trials = [0.5, 0.45, 0.3, 0.55, 0.05], np.zeros(5), np.zeros(5)
    state, rng = agent.start(BanditProblem(arms=5, binary=True)), Rng.from_seed(1)
    for _ in range(1200):
        expected, arm = indexes(wins, trials), state.act(rng)
        assert expected[arm] >= expected.max() - 1e-9
        reward = rng.bernoulli(means[arm])
        state.update(arm, reward, rng)
        wins[arm] += reward
        trials[arm] += 1
    assert state.scores(rng) == pytest.approx(indexes(wins, trials), abs=1e-8)


@given(st.integers(0, 10**6), st.integers(1, 10**6), st.floats(0.1, 30))
def test_the_kl_bound_agrees_with_bisection(wins, losses, level):
    mean, divergence = wins / (wins + losses), level / (wins + losses)
    expected = kl_bound_by_bisection(mean, divergence)
    for last_step in (1e-6, 0.2):
        found = kl_upper_bound(mean, divergence, last_step)
        assert found - mean == pytest.approx(expected - mean, rel=max(last_step**2, 1e-6))


@given(st.floats(0, 9), st.floats(0, 9), st.floats(0, 3))
def test_the_beta_quantile_has_the_tail_asked_for(log_a, log_b, log_excess):
    a, b = 10**log_a, 10**log_b
    tail = 1 / ((a + b) * 10**log_excess)
    quantile, slack = beta_upper_quantile(a, b, tail), 1e-4 * stats.beta.std(a, b) + 1e-15
    above, below = min(quantile + slack, 1), quantile - slack
    assert special.betaincc(a, b, above) <= tail <= special.betaincc(a, b, below)


def test_ucb1_has_its_reference_regret():
    regret = sortes.simulate(envs.RandomBernoulli(10), "ucb1", 1000, 2000, workers=1).regret[:, -1]
    assert abs(regret.mean() - 130.5) < 4 * math.hypot(stats.sem(regret), 0.4)


@pytest.mark.parametrize(("reward_range", "scale"), [((-2, 3), 5), ((-math.inf, math.inf), 1)])
def test_the_width_of_ucb1_follows_a_bounded_range(reward_range, scale):
    state = agents.UCB1().start(BanditProblem(arms=1, reward_range=reward_range))
    state.observe(0, 8.0, 4.0)
    assert state.scores(None)[0] == pytest.approx(0.5 + scale * math.sqrt(2 * math.log(8) / 8))


@pytest.mark.parametrize(("decay", "epsilon"), [(None, 0.3), (20, 0.1)])
def test_epsilon_greedy_explores_uniformly_at_its_rate(decay, epsilon):
    state, rng = agents.EpsilonGreedy(0.3, decay).start(BanditProblem(arms=3)), Rng.from_seed(0)
    for arm, (trials, wins) in enumerate([(50.0, 10.0), (99.0, 90.0), (50.0, 5.0)]):
        state.observe(arm, trials, wins)
    expected = 4000 * (epsilon / 3 + np.array([0, 1 - epsilon, 0]))
    for choose in (state.act, lambda rng: state.scores(rng).argmax()):
        counts = np.bincount([choose(rng) for _ in range(4000)])
        assert stats.chisquare(counts, expected).pvalue > 1e-3


def test_greedy_falls_into_its_trap():
    result = sortes.simulate(envs.Bernoulli([0.6, 0.4]), "greedy", 2000, 2000, workers=1)
    # A first loss on the best arm and a first win on the other already settle it.
    assert (result.visits[:, 0] == 1).mean() > 0.4 * 0.4 - 4 * math.sqrt(0.16 * 0.84 / 2000)


@pytest.mark.parametrize("agent", ["kl-ucb", "bayes-ucb"])
def test_agents_for_unit_rewards_refuse_others(agent):
    with pytest.raises(InputError, match=r"needs rewards in \[0, 1\]"):
        sortes.simulate(envs.Gaussian([0, 1]), agent, 10, 1)
