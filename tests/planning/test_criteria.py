import json

import numpy as np
import pytest

from sortes import MDP, InputError, evaluate_policy, solve

TRAP = {
    "state": ["home", "home", "home", "ditch", "goal"],
    "action": ["safe", "risky", "risky", "wait", "stay"],
    "next_state": ["goal", "goal", "ditch", "ditch", "goal"],
    "probability": [1, 0.9, 0.1, 1, 1],
    "cost": [3, 1, 1, 1, 0],
}
KEEP_OR_MOVE = MDP(np.eye(2)[[[0, 1], [1, 1]]], [[1, 0], [0, 0]])


def test_a_trap_that_can_be_avoided_costs_only_itself():
    solution = solve(MDP.read(TRAP), discount=1)
    assert solution.values.tolist() == [3, np.inf, 0]
    assert (solution.from_start, solution.gaps[0, :2].tolist()) == (3, [0, np.inf])
    assert json.loads(json.dumps(solution.to_dict(), allow_nan=False))["values"] == [3, "inf", 0]


def test_a_policy_that_risks_the_trap_has_no_total():
    risky = {"home": "risky", "ditch": "wait", "goal": "stay"}
    with pytest.raises(InputError, match="unbounded"):
        evaluate_policy(MDP.read(TRAP), risky, discount=1)


@pytest.mark.parametrize("terminal", [[0, 10], {1: 10}])
def test_terminal_values_count_at_the_horizon(terminal):
    solution = solve(KEEP_OR_MOVE, horizon=3, terminal=terminal)
    assert solution.values.tolist() == [12, 10]
    assert solution.policy[:, 0].tolist() == [0, 0, 1]
    assert evaluate_policy(KEEP_OR_MOVE, solution, horizon=3, terminal=terminal).from_start == 12
    assert evaluate_policy(KEEP_OR_MOVE, [1, 1], horizon=3, terminal=terminal).from_start == 10


def test_terminal_values_of_a_model_of_costs_are_costs():
    costs = MDP(KEEP_OR_MOVE.dense(), KEEP_OR_MOVE.rewards, minimize=True)
    assert solve(costs, horizon=3, discount=0.5, terminal=[0, 80]).values.tolist() == [1.75, 10]


def test_terminal_values_need_a_horizon_and_a_number_for_each_state(cli):
    with pytest.raises(InputError, match="need a horizon"):
        solve(KEEP_OR_MOVE, terminal=[0, 10])
    with pytest.raises(InputError, match="each of 2 states"):
        solve(KEEP_OR_MOVE, horizon=3, terminal=[0])
    done = cli("solve", "riverswim:states=2", "--horizon", 1, "--terminal", "0,10")
    assert "over 1 steps: 6 ± " in done.out


def test_states_out_of_reach_are_marked():
    columns = {"state": ["s", "t", "island"], "action": ["go"] * 3, "next_state": ["t", "s", "s"]}
    solution = solve(MDP.read(columns | {"probability": [1, 1, 1], "reward": [1, 1, 5]}))
    marked = [line.split()[0] for line in str(solution).splitlines() if "unreachable" in line]
    assert marked == ["island"]
    assert solution.to_frame()["reachable"].to_list() == solution.to_dict()["reachable"]
