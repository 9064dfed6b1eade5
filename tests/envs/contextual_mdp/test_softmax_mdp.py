import numpy as np
import pytest
from scipy import special

import sortes
from sortes import envs
from sortes.numerics.random.rng import Rng
from tests.agents.mdp.histories import mean_and_error


def random_settings():
    random = np.random.default_rng(0)
    return {
        "weights": 2 * random.normal(size=(4, 2, 4, 3)),
        "rewards": 10 * random.normal(size=(4, 2)),
        "contexts": random.uniform(-1, 1, (3, 2)),
        "horizon": 4,
    }


def test_with_no_tide_it_is_riverswim():
    env = envs.TidalRiver(strength=0, rest=0.005).start(20)
    env.reset(Rng.from_seed(0))
    assert 20 * env.optimal_reward() == pytest.approx(3.39726, abs=1e-5)


def test_the_tide_decides_whether_to_swim():
    env, rng, swims = envs.TidalRiver(period=4).start(80), Rng.from_seed(0), []
    env.reset(rng)
    for _ in range(4):
        swims.append(env.gap(1) == 0)
        for _ in range(20):
            env.step(0, rng)
    assert swims[1]
    assert not swims[3]


def test_each_episode_is_measured_against_its_own_optimum():
    problem, rng = envs.SoftmaxMDP(**random_settings()), Rng.from_seed(0)
    env = problem.start(16)
    env.reset(rng)
    for context in [*problem.contexts, problem.contexts[0]]:
        probs = special.softmax(problem.weights @ np.r_[1, context], axis=2)
        values = np.zeros(4)
        for _ in range(4):
            q = problem.rewards + probs @ values
            values = q.max(axis=1)
        assert 4 * env.optimal_reward() == pytest.approx(values[0])
        assert [env.gap(0), env.gap(1)] == pytest.approx(values[0] - q[0])
        for _ in range(4):
            env.step(1, rng)


def test_gaps_add_up_to_the_reward_lost():
    env = envs.SoftmaxMDP(**random_settings())
    result = sortes.simulate(env, "contextual-psrl", steps=400, runs=400, workers=1)
    mean, error = mean_and_error(result.regret[:, -1] - result.realized_regret[:, -1])
    assert abs(mean) < 3.5 * error < result.regret[:, -1].mean() / 4


def test_kinds_are_kept_apart():
    with pytest.raises(sortes.InputError, match="contextual MDP"):
        sortes.simulate(envs.RiverSwim(horizon=5), "contextual-psrl", steps=10)
    with pytest.raises(sortes.InputError, match="continuing MDP"):
        sortes.simulate(envs.TidalRiver(), "ucrl2", steps=10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"contexts": [[0, 2]]}, r"contexts\[0, 1\]"),
        ({"contexts": [[0]]}, "shape"),
        ({"rewards": np.full((4, 2), np.nan)}, "rewards"),
        ({"horizon": 10**9}, "at most"),
    ],
)
def test_bad_models_are_refused(change, message):
    with pytest.raises(sortes.InputError, match=message):
        envs.SoftmaxMDP(**random_settings() | change)
