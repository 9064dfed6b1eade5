import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sortes import InputError, Rng
from sortes.core.jit import kernel
from sortes.posteriors.mdp.dirichlet import Dirichlet
from sortes.posteriors.mdp.rewards import RewardPosterior
from sortes.posteriors.mdp.transition_counts import TransitionCounts

PAID = np.array([12.0, 15.0, 20.0, 11.0])


@kernel
def draw(counts, transitions, rewards, drawn_laws, drawn_rewards, rng):
    next_states, probs = np.zeros(100, np.uint32), np.zeros(100)
    for i in range(drawn_rewards.size):
        for place in range(transitions.sample(counts, 1, next_states, probs, rng)):
            drawn_laws[i, next_states[place]] += probs[place]
        drawn_rewards[i] = rewards.sample(counts, 1, rng)


def draws(transitions, rewards, seen_states=(2, 0, 2, 2)):
    states = transitions.weights.size
    counts = TransitionCounts.create(states, 2)
    for reward, next_state in zip(PAID, seen_states, strict=False):
        counts.update(1, reward, next_state)
    out = np.zeros((20_000, states)), np.zeros(20_000)
    draw(counts, transitions, rewards, *out, Rng.from_seed(0))
    return out


@given(st.sampled_from([3, 300, 3000]), st.integers(0, 2**32))
def test_counts_agree_with_a_dense_table(states, seed):
    rng = np.random.default_rng(seed)
    pairs, next_states = rng.integers(4, size=200), rng.integers(states, size=200) // 2
    rewards = 1e9 + rng.normal(size=200)
    counts = TransitionCounts.create(states, 2, steps=200)
    # So few hints that most of them are wrong.
    counts = counts._replace(hints=counts.hints[:4])
    for step in zip(pairs, rewards, next_states, strict=True):
        counts.update(*step)
    row = np.zeros(states)
    for pair in range(4):
        counts.fill_counts(pair, 0.5, row)
        own = pairs == pair
        np.testing.assert_array_equal(row, 0.5 + np.bincount(next_states[own], minlength=states))
        assert counts.visits[pair] == own.sum()
        assert counts.reward_means[pair] == pytest.approx(rewards[own].mean(), abs=1e-5)
        assert counts.reward_squares[pair] == pytest.approx(own.sum() * rewards[own].var(), 1e-4)


def test_full_counts_refuse_a_new_transition_and_stay_as_they_were():
    counts = TransitionCounts.create(1000, 1, steps=1)
    for next_state in range(2):
        counts.update(0, 1.0, next_state)
    with pytest.raises(InputError, match="too many different transitions"):
        counts.update(0, 1.0, 2)
    assert counts.visits[0] == counts.counts[counts.row(0)].sum() == 2


@pytest.mark.parametrize(("prior", "temperature"), [(1.0, 1.0), (0.2, 1.0), (3.0, 5.0)])
def test_each_probability_has_its_beta_marginal(prior, temperature):
    transitions, _ = draws(
        Dirichlet.create(3, prior, temperature), RewardPosterior.create((10, 20))
    )
    weights = (np.array([1, 0, 3]) + prior) / temperature
    for probs, weight in zip(transitions.T, weights, strict=True):
        assert stats.kstest(probs, stats.beta(weight, weights.sum() - weight).cdf).pvalue > 1e-3


@pytest.mark.parametrize("seen_states", [(2, 0, 2, 2), ()])
def test_a_sparse_prior_drawn_by_sticks_is_the_same_dirichlet(seen_states):
    sparse = Dirichlet.create(16, 1 / 16)
    assert sparse.by_sticks
    transitions, _ = draws(sparse, RewardPosterior.create((10, 20)), seen_states)
    np.testing.assert_allclose(transitions.sum(axis=1), 1, atol=1e-12)
    weights = np.bincount(np.array(seen_states, int), minlength=16) + 1 / 16
    edges = np.array([0, 1e-4, 1e-2, 0.1, 0.3, 0.5, 0.7, 1 + 1e-9])
    for group in ([0], [2], [15], [0, 5, 6], range(8, 16)):
        weight = weights[group].sum()
        expected = len(transitions) * np.diff(stats.beta(weight, weights.sum() - weight).cdf(edges))
        seen, _ = np.histogram(transitions[:, group].sum(axis=1), edges)
        assert (abs(seen - expected) < 4 * np.sqrt(expected + 1)).all()


def test_rewards_follow_the_beta_posterior_on_their_range():
    _, rewards = draws(Dirichlet.create(3), RewardPosterior.create((10, 20)))
    assert stats.kstest(rewards, stats.beta(1 + 1.8, 1 + 2.2, loc=10, scale=10).cdf).pvalue > 1e-3


def test_normal_gamma_rewards_follow_students_t():
    _, rewards = draws(Dirichlet.create(3), RewardPosterior.create((10, 20), normal_gamma=True))
    with_prior = np.append((PAID - 10) / 10, 1.0)
    scale = np.sqrt((1 + 5 * with_prior.var() / 2) / 3 / 5)
    expected = stats.t(6, loc=10 + 10 * with_prior.mean(), scale=10 * scale)
    assert stats.kstest(rewards, expected.cdf).pvalue > 1e-3


def test_known_rewards_are_not_drawn():
    _, rewards = draws(
        Dirichlet.create(3), RewardPosterior.create((10, 20), np.arange(6.0).reshape(3, 2))
    )
    assert (rewards == 1).all()
