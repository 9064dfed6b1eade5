import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import InputError, Rng, envs
from sortes.core.jit import kernel


@kernel
def reset(env, stream, rng):
    rng.start_stream(stream)
    env.reset(rng)


def sampled(problem, runs):
    """Each run's environment, and its model."""
    env, rng = problem.start(1), Rng.from_seed(0)
    for run in range(runs):
        reset(env, run, rng)
        shape = problem.states, problem.actions
        yield env, sortes.MDP(env.model.probs.reshape(*shape, -1), env.model.rewards.reshape(shape))


@pytest.mark.parametrize(("prior", "weight"), [(1.0, 1.0), ("sparse", 0.25)])
def test_models_follow_the_prior(prior, weight):
    models = [mdp for _, mdp in sampled(envs.RandomMDP(4, 2, prior), 100)]
    probs = np.ravel([mdp.dense()[:, :, 1] for mdp in models])
    assert stats.kstest(probs, stats.beta(weight, 3 * weight).cdf).pvalue > 1e-3
    assert stats.kstest(np.ravel([mdp.rewards for mdp in models]), "uniform").pvalue > 1e-3


@pytest.mark.parametrize("horizon", [None, 4])
def test_each_run_plays_and_scores_its_own_model(horizon):
    for env, mdp in sampled(envs.RandomMDP(5, 3, "sparse", horizon=horizon), 10):
        fixed = envs.Tabular(mdp, horizon=horizon).start(1)
        assert env.optimal_reward() == pytest.approx(fixed.optimal_reward(), abs=1e-7)
        np.testing.assert_allclose(env.tabular.gaps, fixed.gaps, atol=1e-6)
        tables, probs = env.tabular.outcomes, np.zeros((15, 5))
        for pair in range(15):
            for side in tables.sides(pair):
                probs[pair, tables.next_states[side]] += tables.weight(side)
                assert tables.rewards[side] == mdp.rewards.flat[pair]
        np.testing.assert_allclose(probs / probs[0].sum(), mdp.dense().reshape(15, 5), atol=1e-11)


def test_the_bayesian_regret_of_psrl_in_one_state_is_that_of_thompson_sampling():
    env = envs.RandomMDP(states=1, actions=10, horizon=1)
    regret = sortes.simulate(env, "psrl:prior=1:rewards=beta", 1000, 1000).regret[:, -1]
    # 28.2 ± 0.3 is from 2,000 runs in plain NumPy.
    assert abs(regret.mean() - 28.2) < 3 * np.hypot(stats.sem(regret), 0.3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"states": 10**4}, "at most"), ({"prior": 0.01}, "give a horizon"), ({"prior": 0}, "prior")],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        envs.RandomMDP(**settings)
