import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import sortes
from sortes import InputError, Learner, envs

RIVER = envs.RiverSwim(states=6).mdp


def swim(learner, steps, scale=1.0, shift=0.0, seed=0):
    """Returns the share of the last half of the steps that went upstream."""
    rng, cumulative = np.random.default_rng(seed), RIVER.dense().cumsum(axis=2)
    state, upstream = 0, 0
    for step, uniform in enumerate(rng.random(steps)):
        action = learner.act(state)
        next_state = cumulative[state, action].searchsorted(uniform)
        learner.update(state, action, RIVER.rewards[state, action] * scale + shift, next_state)
        state, upstream = next_state, upstream + action * (2 * step >= steps)
    return 2 * upstream / steps


def machine():
    learner = Learner(["new", "worn"], ["run", "fix"], seed=0, available={"new": ["run"]})
    learner.observe("new", "run", 10, "new", 900, reward_sd=2.0)
    learner.observe("new", "run", 10, "worn", 100)
    learner.observe("worn", "run", 4, "worn", 1000)
    learner.observe("worn", "fix", -20, "new", 1000)
    return learner


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-12, 0), (1e12, 0), (50, -1e6)])
def test_it_finds_the_far_reward_on_any_scale(scale, shift):
    for seed in range(5):
        learner = Learner(6, 2, seed=seed)
        assert swim(learner, 3000, scale, shift, seed) > 0.97
    report = learner.report()
    assert report.policy == dict.fromkeys(range(6), 1)
    assert (report.gain - shift) / scale == pytest.approx(0.4286, abs=0.08)


@pytest.mark.parametrize("reward_range", [None, (0, 20)])
def test_a_sure_reward_does_not_hide_a_larger_rare_one(reward_range):
    for seed in range(20):
        learner, taken = Learner(1, 2, seed, reward_range=reward_range), []
        for prize in (20.0 * (np.random.default_rng(seed).random(40_000) < 0.1)).tolist():
            taken.append(learner.act(0))
            learner.update(0, taken[-1], prize if taken[-1] else 1.0, 0)
        assert np.mean(taken[-5000:]) > 0.9, seed


@pytest.mark.parametrize("states", [[0, 10**18, -(10**30)], [(0, 0), (10**9, 5), (-3, True)]])
def test_states_may_be_numbers_far_apart(states):
    learner = Learner(states, 2, seed=0)
    for step in range(300):
        state = states[step % 3]
        action = learner.act(state)
        learner.update(state, action, action, states[(step + 1) % 3])
    assert set(learner.report().policy.values()) == {1}


def test_counts_seed_it():
    learner = machine()
    assert (learner.act("new"), learner.act("worn")) == ("run", "fix")
    report = learner.report()
    assert (report.steps, report.gain) == (3000, pytest.approx(80 / 11, abs=1e-4))
    assert "worn   fix" in str(report)


def test_a_fresh_learner_reports_nothing_and_chooses_evenly():
    report = Learner(2, 3).report().to_dict()
    assert json.loads(json.dumps(report, allow_nan=False))["gain"] is None
    assert [(row["action"], row["untried"]) for row in report["states"]] == [(None, 3)] * 2
    assert 60 < sum(Learner(2, 2).act(0) for _ in range(200)) < 140


def test_saving_keeps_all_that_was_learned(tmp_path):
    learner = machine()
    learner.update("worn", "run", 4, "new", ended=True)
    learner.save(tmp_path / "machine.json")
    loaded = sortes.load(tmp_path / "machine.json")
    assert loaded.to_dict() == learner.to_dict()
    assert loaded.to_dict()["pairs"][0]["reward_squares"] == 899 * 4
    assert loaded.act("worn") == "fix"


def test_the_first_format_still_opens():
    pair = {"state": "s", "mean_reward": 1, "reward_squares": 0, "next": [["s", 50]]}
    saved = {
        "format": "sortes.learner",
        "version": 1,
        "agent": "opsrl",
        "states": ["s"],
        "actions": [7, 8],
        "available": [],
        "reward_range": None,
        "pairs": [pair | {"action": 7}, pair | {"action": 8, "mean_reward": 2}],
    }
    assert Learner.from_dict(saved).act("s") == 8


@pytest.mark.parametrize(
    "damage",
    [
        {"next": [["nowhere", 1]]},
        {"next": [["new", -1]]},
        {"next": 3},
        {"action": "fix"},
        {"mean_reward": math.nan},
        {"reward_squares": -1},
    ],
)
def test_a_damaged_file_is_refused(damage):
    saved = machine().to_dict()
    saved["pairs"][0] |= damage
    with pytest.raises(InputError, match="damaged"):
        Learner.from_dict(saved)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (("neww", "run", 1, "new"), "did you mean 'new'"),
        (("new", "fix", 1, "new"), "not available"),
        (("new", "run", math.nan, "new"), "nan"),
        (("new", "run", "yes", "new"), "'yes'"),
        (("new", "run", 1e200, "new"), "reward_range"),
        (("new", "run", 1, [0]), "unknown state"),
    ],
)
def test_a_bad_step_changes_nothing(step, cause):
    learner = machine()
    for learn in (learner.update, learner.observe):
        with pytest.raises(InputError, match=cause):
            learn(*step)
    assert learner.to_dict() == machine().to_dict()


@pytest.mark.parametrize("ended", ["no", None, math.nan, np.zeros(2)])
def test_an_end_must_be_true_or_false(ended):
    learner = machine()
    with pytest.raises(InputError, match="ended must be"):
        learner.update("new", "run", 1, "new", ended=ended)
    assert learner.to_dict() == machine().to_dict()


def test_a_move_listed_twice_counts_twice():
    saved = machine().to_dict()
    saved["pairs"][0]["next"] += [["new", 500]]
    assert Learner.from_dict(saved).report().steps == 3500


def test_vast_counts_still_save_and_load():
    learner = machine()
    for _ in range(2000):
        learner.observe("worn", "fix", -20, "new", 10**15)
    loaded = Learner.from_dict(learner.to_dict())
    # Beside such counts the other action is neglected, so the agent may well try it.
    assert loaded.act("worn") == learner.act("worn")
    assert loaded.report().policy["worn"] == "fix"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"states": 10**6}, "at most"),
        ({"available": {0: []}}, "no action"),
        ({"available": [[0]]}, "must map"),
        ({"reward_range": (1, 0)}, "lowest, highest"),
        ({"agent": "ucb1"}, "bandit"),
        ({"agent": "psrl:known_rewards=true"}, "learns the rewards"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        Learner(**{"states": 2, "actions": 2} | options)


def test_an_agent_that_learns_step_by_step_takes_no_counts():
    learner = Learner(6, 2, seed=0, agent="q-learning")
    with pytest.raises(InputError, match="cannot learn from counts"):
        learner.observe(0, 0, 0.5, 1, 10)


def test_threads_lose_no_step():
    learner = Learner(6, 2, seed=0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: swim(learner, 2000, seed=seed), range(4)))
    assert learner.report().steps == 8000


@sortes.compiled
class Stubborn(NamedTuple):
    action: int
    steps: np.ndarray

    def act(self, state, rng):
        return self.action

    def update(self, state, action, reward, next_state, rng):
        self.steps[0] += 1


@dataclass(frozen=True)
class Always(sortes.Agent):
    kinds = ("continuing MDP",)
    action: int = 1

    def start(self, problem):
        return Stubborn(self.action, np.zeros(1, np.int64))


def test_a_users_agent_plays_and_is_saved_and_its_actions_are_checked():
    learner = Learner(2, ["a", "b"], agent=Always(), available={1: ["a"]})
    learner.update(0, learner.act(0), 1, 1)
    assert Learner.from_dict(learner.to_dict()).to_dict() == learner.to_dict()
    assert learner.report().policy == {0: "b", 1: None}
    with pytest.raises(InputError, match="not available"):
        learner.act(1)


def test_tuples_and_floats_name_states_and_actions_through_saving():
    learner = Learner([(0, 0), (0, 1)], [9.99, 12.5], available={(0, 1): [12.5]})
    learner.update((0, 0), 9.99, 1, np.array([0, 1]))
    learner.update([0, 1], 12.5, 1, (0, 0))
    report = Learner.from_dict(json.loads(json.dumps(learner.to_dict()))).report()
    assert report.policy == {(0, 0): 9.99, (0, 1): 12.5}
    assert report.to_frame()["state"].to_list() == ["(0, 0)", "(0, 1)"]
    assert "<td>(0, 1)</td>" in report._repr_html_() and "(0, 1)" in str(report)
