"""The default never drops an arm, in any kind of context."""

import numpy as np
import pytest

import sortes
from benchmarks.suites.contextual_parts import NO_QUOTA, TRAPS, in_trap

ROUNDS, RUNS = 40_000, 8


@pytest.mark.parametrize("trap", TRAPS)
def test_a_better_arm_that_seldom_pays_is_found(trap):
    assert not any(in_trap(trap, {}, seed, ROUNDS)[1] for seed in range(RUNS))


def test_without_the_quota_it_is_not():
    trap = "the same in one of two segments"
    assert any(in_trap(trap, NO_QUOTA, seed, ROUNDS)[1] for seed in range(RUNS))


def test_no_propensity_is_zero():
    random, bandit = np.random.default_rng(0), sortes.ContextualBandit(3, seed=0)
    contexts, arms = random.normal(size=(3000, 2)), np.arange(3000) % 3
    bandit.update_many(arms, 100.0 * arms, contexts)
    assert bandit.allocation_many(contexts[:100]).min() > 1e-6


def test_the_floors_are_the_frequencies_of_the_choices():
    random, bandit = np.random.default_rng(0), sortes.ContextualBandit(3, seed=0)
    contexts, arms = random.normal(size=(18, 1)), np.arange(18) % 3
    bandit.update_many(arms, arms == 0, contexts)
    count, expected = 40_000, np.array(list(bandit.allocation([2.0]).values()))
    assert expected.min() > 0.001
    singly = [bandit.choose([2.0]) for _ in range(count)]
    for chosen in (singly, bandit.choose_many(np.full((count, 1), 2.0))):
        error = np.sqrt(expected * (1 - expected) / count)
        assert np.all(np.abs(np.bincount(chosen) / count - expected) < 4 * error)


def test_no_jackpot_is_looked_for_above_a_known_top():
    def wrong_share(rewards):
        bandit = sortes.ContextualBandit(2, rewards)
        arms = np.arange(20_000) < 9
        bandit.update_many(arms.astype(int), ~arms, np.random.default_rng(0).random((20_000, 1)))
        return bandit.allocation([0.5], [0, 1])[1]

    assert wrong_share("binary") < wrong_share("real") / 100
