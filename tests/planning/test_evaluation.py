import numpy as np
import pandas as pd
import polars as pl
import pytest

from sortes import MDP, InputError, envs, evaluate_policy
from tests.planning import oracles

RIVER = envs.RiverSwim(3)


def test_random_policies_agree_with_linear_algebra():
    for seed in range(40):
        transitions, rewards, available = oracles.random_model(seed)
        policy = np.random.default_rng(seed).random(rewards.shape) * available
        policy /= policy.sum(axis=1, keepdims=True)
        chain, paid = np.einsum("sa,sat->st", policy, transitions), (policy * rewards).sum(axis=1)
        mdp = MDP(transitions, rewards, available=available)
        gain = oracles.limit_of(chain) @ paid
        assert evaluate_policy(mdp, policy).gain == pytest.approx(gain, abs=1e-6)
        values = np.linalg.solve(np.eye(len(paid)) - 0.9 * chain, paid)
        assert evaluate_policy(mdp, policy, discount=0.9).values == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize(
    "policy", [[0, 0, 0], ["left"] * 3, {0: "left", 1: 0, 2: "left"}, [[1, 0]] * 3]
)
def test_every_form_of_policy_means_the_same(policy):
    worth = evaluate_policy(RIVER, policy)
    assert worth.to_dict()["gain"] == pytest.approx([0.005] * 3, abs=1e-8)
    assert str(worth).startswith("Average reward: 0.005")


def test_a_policy_may_be_silent_where_the_action_does_not_matter():
    mdp = MDP(np.eye(2)[[[1, 1], [1, 1]]], [[1, 3], [0, 0]])
    assert evaluate_policy(mdp, [[0.5, 0.5], [0, 0]], discount=1).from_start == pytest.approx(2)
    assert evaluate_policy(mdp, "uniform", discount=1).from_start == pytest.approx(2)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([0, 1], "shape"),
        ([0, 1, 2], r"policy\[2\]"),
        ([0, 0.5, 1], "whole"),
        (["left", "rihgt", "left"], "did you mean 'right'"),
        ({0: "left"}, "state 1 sum to 0"),
        ([[0.5, 0.4]] * 3, "sum to 0.9"),
        (None, "must be a list"),
    ],
)
def test_bad_policies_are_refused(policy, message):
    with pytest.raises(InputError, match=message):
        evaluate_policy(RIVER, policy)


def test_a_policy_cannot_take_a_missing_action():
    mdp = MDP(np.ones((1, 2, 1)), [[0, 1]], available=[[True, False]])
    with pytest.raises(InputError, match="state 0, action 1"):
        evaluate_policy(mdp, [1])


@pytest.mark.parametrize("frame", [pd.DataFrame, lambda rows: pl.DataFrame(rows, orient="row")])
def test_a_data_frame_of_chances_is_read_by_rows(frame):
    problem, probs = envs.Garnet(3, 3), np.array([[0, 1, 0], [0, 0, 1], [0.5, 0.5, 0]])
    expected = evaluate_policy(problem, probs, discount=0.9).values
    assert evaluate_policy(problem, frame(probs), discount=0.9).values == pytest.approx(expected)


def test_pandas_labels_are_matched_to_the_names():
    names = {"state_names": ["new", "bad"], "action_names": ["run", "fix"]}
    rewards = pd.DataFrame({"fix": {"bad": 3, "new": 1}, "run": {"bad": 2, "new": 0}})
    start = pd.Series({"bad": 1.0, "new": 0.0})
    mdp = MDP(np.eye(2)[[[0, 0], [1, 1]]], rewards, start, **names)
    assert mdp.rewards.tolist() == [[0, 1], [2, 3]] and mdp.start.tolist() == [0, 1]
    for policy in (pd.Series({"bad": "run", "new": "fix"}), rewards.isin([1, 2]) * 1.0):
        found = evaluate_policy(mdp, policy, horizon=1, terminal=10 * start)
        assert found.values.tolist() == [1, 12]
