import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import BanditProblem, Rng, agents


def test_it_plays_each_arm_as_often_as_russos_formula_says():
    trials, wins, beta = np.array([20.0, 10, 8]), np.array([11.0, 4, 3]), 0.3
    state, rng = agents.TopTwoThompson(beta).start(BanditProblem(arms=3)), Rng.from_seed(0)
    for arm in range(3):
        state.observe(arm, trials[arm], wins[arm])
    draws = np.random.default_rng(0).beta(wins + 1, trials - wins + 1, (400_000, 3))
    best = np.bincount(draws.argmax(axis=1)) / len(draws)
    odds = best / (1 - best)
    expected = best * (beta + (1 - beta) * (odds.sum() - odds))
    counts = np.bincount([state.act(rng) for _ in range(2000)])
    assert stats.chisquare(counts, 2000 * expected).pvalue > 1e-3
    assert stats.chisquare(counts, 2000 * best).pvalue < 1e-6


def test_long_runs_reach_the_optimal_allocation():
    """Half goes to the best arm, and the rest makes the evidence against each other arm equal."""
    gaps = np.array([0.5, 1.0])
    result = sortes.simulate("gaussian:means=1,0.5,0", "top-two-thompson", 20_000, 20, workers=1)
    best, *others = result.visits.mean(axis=0) / 20_000
    evidence = gaps**2 / (1 / best + 1 / np.array(others))
    assert best == pytest.approx(0.5, abs=0.01)
    assert evidence[0] == pytest.approx(evidence[1], rel=0.1)
