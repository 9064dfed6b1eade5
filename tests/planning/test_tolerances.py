"""No answer depends on a number that its policy does not use."""

import numpy as np
import pytest

from sortes import MDP, evaluate_policy, solve
from tests.planning import oracles

CRITERIA = [{}, {"discount": 0.9}, {"discount": 0.9999}, {"horizon": 30}]


def test_a_penalty_that_forbids_an_action_does_not_set_the_tolerance(tmp_path, cli):
    path = tmp_path / "penalty.csv"
    path.write_text(
        "state,action,next_state,probability,reward\nlow,rest,low,1,1\nlow,train,mid,1,0\n"
        "mid,rest,mid,1,1\nmid,train,high,1,0\nhigh,rest,high,1,3\nhigh,train,high,1,-1e10\n"
    )
    assert "Average reward: 3 ± " in cli("solve", path).out
    assert solve(MDP.read(path)).error <= 1e-6


@pytest.mark.parametrize("criterion", CRITERIA, ids=str)
@pytest.mark.parametrize(("unit", "penalty"), [(1, 1e10), (1, 1e30), (1e-9, 1), (1, np.inf)])
def test_a_penalised_action_is_as_good_as_absent(criterion, unit, penalty):
    for seed in range(25):
        transitions, rewards, available = oracles.random_model(seed, 9 if seed % 5 else 100)
        if "discount" not in criterion and "horizon" not in criterion:
            # For the average, one penalty is worth paying if it leads to a higher gain.
            transitions = np.where(available[..., None], transitions, np.eye(len(rewards))[:, None])
        expected = solve(MDP(transitions, rewards, available=available), **criterion)
        found = solve(MDP(transitions, np.where(available, unit * rewards, -penalty)), **criterion)
        assert found.objective / unit == pytest.approx(expected.objective, rel=1e-6, abs=1e-5)


@pytest.mark.parametrize("criterion", CRITERIA, ids=str)
@pytest.mark.parametrize("penalty", [1e10, 1e30])
def test_a_forbidden_state_costs_the_others_no_precision(criterion, penalty):
    for seed in range(20):
        transitions, rewards, available = oracles.random_model(seed)
        expected = solve(MDP(transitions, rewards, available=available), **criterion)
        # A new first state absorbs and pays the penalty, and a new action leads to it.
        wider = np.pad(transitions, ((1, 0), (0, 1), (1, 0)))
        wider[0, :, 0] = wider[:, -1, 0] = 1
        paid = np.pad(rewards, ((1, 0), (0, 1)), constant_values=-penalty)
        mask = np.pad(available, ((1, 0), (0, 1)), constant_values=True)
        found = solve(MDP(wider, paid, available=mask), **criterion)
        assert found.objective[1:] == pytest.approx(expected.objective, rel=1e-6, abs=1e-5)
        policy = found.policy[..., 1:]
        earned = evaluate_policy(expected.mdp, policy, **criterion)
        assert earned.from_start == pytest.approx(expected.from_start, rel=1e-6, abs=1e-5)


@pytest.mark.parametrize(("reward", "discount"), [(1000, 0.9995), (1, 0.99999), (1, 1 - 1e-8)])
def test_large_values_are_certified_to_a_relative_error(reward, discount):
    solution = solve(MDP(np.eye(2)[:, None], [[reward], [0]]), discount=discount)
    assert solution.values == pytest.approx([reward / (1 - discount), 0], rel=1e-7, abs=1e-6)
