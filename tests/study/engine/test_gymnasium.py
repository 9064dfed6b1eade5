"""Gymnasium environments that publish no table."""

import json

import numpy as np
import pytest

import sortes

gymnasium = pytest.importorskip("gymnasium")


class Corridor(gymnasium.Env):
    """Each step costs 1, and three steps to the right end an episode."""

    observation_space = gymnasium.spaces.Discrete(4)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.position = 0
        return 0, {}

    def step(self, action):
        self.position = max(self.position + (1 if action else -1), 0)
        return self.position, -1.0, self.position == 3, False, {}


def test_the_reward_and_the_returns_are_reported(tmp_path):
    study = sortes.compare(Corridor(), ["opsrl"], 3000, 2, resume=tmp_path)
    result = study["opsrl"]
    assert np.array_equal(result.reward, [-result.times] * 2)
    # The best return is -3, and random play gets -12.
    assert ((result.mean_return > -3.5) & (result.mean_return <= -3)).all()
    assert (result.episodes > 600).all()
    assert "mean reward" in str(study) and "mean return" in str(study)
    again = sortes.compare(Corridor(), ["opsrl"], 3000, 3, resume=tmp_path)["opsrl"]
    assert np.array_equal(again.episodes[:2], result.episodes)
    assert len(list(tmp_path.iterdir())) == 3
    assert study.plot().axes[0].get_ylabel() == "reward"


def test_blackjack_runs_by_its_id(cli):
    done = cli(
        "run",
        "gym:id=Blackjack-v1",
        "--agent",
        "q-learning",
        "--steps",
        2000,
        "--runs",
        3,
        "--json",
    )
    assert done.code == 0, done.err
    report = json.loads(done.out)
    assert report["measure"] == "reward"
    assert -0.6 < report["agents"][0]["mean_return"] < 0


def test_an_environment_with_a_table_has_a_regret():
    result = sortes.simulate(gymnasium.make("FrozenLake-v1"), "q-learning", 100, 2)
    same = sortes.simulate("gym:id=FrozenLake-v1", "q-learning", 100, 2)
    assert np.array_equal(result.regret, same.regret)


def test_a_space_that_is_not_finite_is_refused():
    with pytest.raises(sortes.InputError, match="Discrete"):
        sortes.simulate(gymnasium.make("CartPole-v1"), "opsrl", 10, 1)
