import math

import numpy as np
import pytest
from scipy import special

import sortes
from sortes import InputError, Rng, envs


def test_regret_is_measured_against_the_best_arm_of_each_round():
    env = envs.Switching([1, 0], period=5)
    env, rng = env.start(10), Rng.from_seed(0)
    env.reset(rng)
    rounds = [(env.best_mean() - env.mean(0), env.step(0, rng)) for _ in range(10)]
    assert rounds == [(0, 1)] * 5 + [(1, 0)] * 5


def test_the_simulator_charges_for_missing_a_switch():
    result = sortes.simulate(envs.Switching([1, 0], period=5), "greedy", 10, 20, workers=1)
    # One round to try the second arm, then five on the first, whose average stays above 0.
    assert (result.regret[:, -1] == 6).all()
    assert (result.realized_regret[:, -1] == 6).all()


def test_drifting_log_odds_keep_their_spread_and_lose_their_past():
    arms, rng = 1000, Rng.from_seed(0)
    env = envs.Drifting(arms, timescale=10, rate=0.2, spread=0.5).start(10)
    env.reset(rng)
    before = special.logit(env.means)
    for _ in range(10):
        env.step(0, rng)
    after, error = special.logit(env.means), 4 / math.sqrt(arms)
    assert after.mean() == pytest.approx(special.logit(0.2), abs=0.5 * error)
    assert after.std() == pytest.approx(0.5, abs=0.5 * error / math.sqrt(2))
    assert np.corrcoef(before, after)[0, 1] == pytest.approx(1 / math.e, abs=error)
    assert env.best_mean() == env.means.max()


def test_impossible_settings_are_refused():
    with pytest.raises(InputError, match="period"):
        envs.Switching([1, 0], period=0)
    with pytest.raises(InputError, match="rate"):
        envs.Drifting(rate=1)
