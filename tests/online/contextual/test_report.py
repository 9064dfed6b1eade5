"""A contextual bandit's winner holds however often its report is read."""

import numpy as np
from scipy import stats

import sortes

RUNS = 30


def names_a_winner(rates, seed):
    random, bandit = np.random.default_rng(seed), sortes.ContextualBandit(2, seed=seed)
    for _ in range(20):
        contexts = random.normal(size=(100, 1))
        arms = np.array(bandit.choose_many(contexts))
        bandit.update_many(arms, random.random(100) < np.array(rates)[arms], contexts)
        if bandit.report().winner is not None:
            return True
    return False


def test_equal_arms_seldom_have_a_winner():
    false = sum(names_a_winner([0.3, 0.3], seed) for seed in range(RUNS))
    assert false <= stats.binom.ppf(0.99, RUNS, 0.05)


def test_a_far_better_arm_is_named():
    assert sum(names_a_winner([0.1, 0.8], seed) for seed in range(5)) >= 3


def test_a_steady_arm_does_not_beat_one_that_has_yet_to_pay():
    bandit, contexts = sortes.ContextualBandit(2), np.random.default_rng(0).normal(size=(107, 1))
    bandit.update_many([1] * 7 + [0] * 100, [0] * 7 + [0.1] * 100, contexts)
    assert bandit.report().winner is None
