"""The default never drops an arm, in any kind of context."""

import numpy as np
import pytest

import sortes
from benchmarks.suites.contextual_parts import TRAPS
from benchmarks.tuning.contextual import Tuned
from benchmarks.tuning.contextual_families import Segments
from sortes.agents.contextual.default.hyperparameters import Hyperparameters

STEPS, RUNS = 60_000, 10


def stuck_runs(agent, trap):
    rates, amounts, steady_loss = TRAPS[trap]
    env = Segments(np.array(rates, float), np.array(amounts, float))
    regret = sortes.simulate(env, agent, STEPS, RUNS, checkpoints=[STEPS - 5000]).regret
    return np.sum(regret[:, -1] - regret[:, -2] > steady_loss * 5000 / 3)


@pytest.mark.parametrize("trap", list(TRAPS)[:2])
def test_a_better_arm_that_seldom_pays_is_found(trap):
    assert stuck_runs("thompson", trap) == 0


def test_it_is_mostly_found_where_it_pays_seldom_in_one_segment_only():
    """Without floors, four runs in five are stuck at this horizon."""
    assert stuck_runs("thompson", "the same in one of two segments") < RUNS / 2


def test_without_floors_it_is_not():
    without = Tuned(Hyperparameters(exploration=0.0))
    assert stuck_runs(without, "1 for sure, or 20 with probability 0.1") > 0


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
