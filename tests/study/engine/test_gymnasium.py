"""Gymnasium environments, with and without a table."""

import json
from dataclasses import dataclass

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
    returns = result.curves()[:, -1]
    assert ((returns > -3.5) & (returns < -2.99)).all()
    assert (result.episodes[:, 0] == 1).all() and (result.episodes[:, -1] > 600).all()
    assert "mean reward per episode" in str(study)
    study.save(tmp_path.parent / "corridor.npz")
    assert str(sortes.load(tmp_path.parent / "corridor.npz")) == str(study)
    again = sortes.compare(Corridor(), ["opsrl"], 3000, 3, resume=tmp_path)["opsrl"]
    assert np.array_equal(again.episodes[:2], result.episodes)
    assert len(list(tmp_path.iterdir())) == 3
    assert study.plot().axes[0].get_ylabel() == "reward per episode"


class Always:
    def __init__(self, action):
        self.action = action

    def act(self, state, rng):
        return self.action

    def update(self, state, action, reward, next_state, rng):
        pass


@dataclass(frozen=True)
class Constant(sortes.Agent):
    kinds = ("continuing MDP",)
    action: int

    def start(self, problem):
        return Always(self.action)


def test_an_agent_that_never_ends_an_episode_of_costs_ranks_last():
    rows = sortes.compare(Corridor(), [Constant(0), Constant(1)], 30, 2).summary().rows
    assert [(row.mean, row.verdict) for row in rows] == [(-30, "worse"), (-3, "best")]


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
    assert report["measure"] == "reward per episode"
    assert -0.6 < report["agents"][0]["mean"] < 0


def test_an_environment_with_a_table_has_a_regret():
    result = sortes.simulate(gymnasium.make("FrozenLake-v1"), "q-learning", 100, 2)
    same = sortes.simulate("gym:id=FrozenLake-v1", "q-learning", 100, 2)
    assert np.array_equal(result.regret, same.regret)
    watched = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("FrozenLake-v1"))
    *_, last = sortes.rollout(watched, "q-learning", 100)
    assert last.regret == same.regret[0, -1]


def test_our_own_environment_keeps_its_settings():
    env = gymnasium.make("sortes.gym:sortes/RiverSwim-v0", horizon=5, noise="bernoulli")
    setup = sortes.simulate(env, "q-learning", 10, 1).setup
    assert setup.problem == "riverswim:noise=bernoulli:horizon=5"


def test_steps_that_leave_the_table_are_played_as_they_are(caplog):
    class Shaped(type(gymnasium.make("FrozenLake-v1").unwrapped)):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, reward - 2, *rest

    wrapped = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: r - 2)
    for env, layer in ((wrapped, "TransformReward"), (Shaped(), "Shaped")):
        result = sortes.simulate(env, Constant(0), 20, 1)
        assert result.reward[0, -1] == -40 and layer in result.setup.title
        sortes.MDP.from_gymnasium(env)
        assert f"leaves out what {layer} does" in caplog.text


def test_a_space_that_is_not_finite_is_refused():
    with pytest.raises(sortes.InputError, match="Discrete"):
        sortes.simulate(gymnasium.make("CartPole-v1"), "opsrl", 10, 1)
