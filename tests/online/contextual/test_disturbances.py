"""The default under trends, false rewards and useless features."""

import numpy as np
import pytest

from sortes import ContextualBandit

ROUNDS, BATCH = 6000, 10


def play(bandit, contexts, rewards):
    """The arms that it chose."""
    chosen = []
    for rounds in np.arange(len(rewards)).reshape(-1, BATCH):
        chosen += (arms := bandit.choose_many(contexts[rounds]))
        bandit.update_many(arms, rewards[rounds, arms], contexts[rounds])
    return np.array(chosen)


def shop(seed):
    """Contexts that tell nothing, and rewards by which arm 1 is 0.5 better."""
    random = np.random.default_rng(seed)
    return random.normal(size=(ROUNDS, 2)), random.normal([0, 0.5], 1, (ROUNDS, 2))


@pytest.mark.parametrize("rise", [12, -12])
def test_a_trend_that_all_arms_share_does_not_hide_the_better_one(rise):
    for seed in range(8):
        bandit, (contexts, rewards) = ContextualBandit(2, seed=seed), shop(seed)
        chosen = play(bandit, contexts, rewards + np.linspace(0, rise, ROUNDS)[:, None])
        assert chosen[ROUNDS // 2 :].mean() > 0.9
    loaded = ContextualBandit.from_dict(bandit.to_dict())
    assert loaded.report()[1].mean == pytest.approx(rise + 0.5, abs=0.5)


def test_a_leader_that_breaks_is_not_taken_for_a_trend():
    for seed in range(4):
        contexts, rewards = shop(seed)
        rewards[1500:, 1] -= 2.5
        assert play(ContextualBandit(2, seed=seed), contexts, rewards)[-2000:].mean() < 0.1


def test_the_gaps_between_rare_rewards_are_not_taken_for_a_trend():
    for seed in range(3):
        bandit, (contexts, rewards) = ContextualBandit(2, seed=seed), shop(seed)
        play(bandit, contexts, 1.0 * (rewards > 3.2))
        assert not bandit.to_dict()["learned"]["trend_level"][0]


def test_sorted_batches_do_not_mislead_it():
    bandit, (contexts, rewards) = ContextualBandit(2, seed=0), shop(0)
    for day in np.arange(ROUNDS).reshape(10, -1):
        arms = np.array(bandit.choose_many(contexts[day]))
        order = np.lexsort((rewards[day, arms], arms))
        bandit.update_many(arms[order], rewards[day, arms][order], contexts[day][order])
    assert bandit.report()[1].mean == pytest.approx(0.5, abs=0.1)
    assert bandit.report()[1].split > 0.9


@pytest.mark.parametrize("absurd", [1e6, -1e6])
def test_one_absurd_reward_costs_little(absurd):
    for seed in range(4):
        contexts, rewards = shop(seed)
        rewards[500] = absurd
        assert play(ContextualBandit(2, seed=seed), contexts, rewards)[2000:].mean() > 0.95


def test_huge_rewards_that_keep_coming_are_believed():
    bandit, (contexts, rewards) = ContextualBandit(2, seed=0), shop(0)
    rewards[::20, 0] = 1e4
    arms = np.arange(ROUNDS) // 20 % 2 ^ 1
    bandit.update_many(arms, rewards[np.arange(ROUNDS), arms], contexts)
    assert bandit.report()[0].mean == pytest.approx(1e4 / 20, rel=0.2)


def test_the_first_rewards_are_believed_however_far_apart():
    bandit, arms = ContextualBandit(3, seed=0), np.repeat([0, 1, 2], 3)
    bandit.update_many(arms, [0.1, 0.11, 0.1, 5, 5.1, 4.9, 3, 3.1, 2.9], [None] * 9)
    assert bandit.report()[1].mean > bandit.report()[2].mean


def test_a_feature_that_matters_lends_no_prior_variance_to_those_that_do_not():
    bandit, random = ContextualBandit(2, seed=0), np.random.default_rng(0)
    contexts, arms = random.normal(size=(ROUNDS, 21)), np.arange(ROUNDS) % 2
    bandit.update_many(arms, contexts[:, 0] * (2 * arms - 1) + random.normal(size=ROUNDS), contexts)
    variances = bandit.to_dict()["learned"]["linear_prior_variances"]
    assert np.median(variances[2:]) < variances[1] / 200
