"""Models as other tools lay them out."""

import gymnasium
import numpy as np
import pytest
from scipy import sparse

from sortes import MDP, InputError, solve
from sortes.planning.model.empirical import empirical_mdp

BY_ACTION = np.array([[[0.9, 0.1], [0.2, 0.8]], [[0, 1], [1, 0]]])
REWARDS = np.array([[1.0, 0], [3, 0]])
VALUES = pytest.approx([22.881, 25.424], abs=1e-3)


def test_a_file_that_can_be_read_two_ways_says_which_was_taken(tmp_path, cli):
    np.savez(path := tmp_path / "model.npz", P=BY_ACTION, R=REWARDS)
    assert "(state, action, next state)" in (said := cli("solve", path, "--discount", 0.9).err)
    assert "--actions-first" in said
    assert "22.88" in cli("solve", path, "--discount", 0.9, "--actions-first").out


def test_a_file_whose_shape_settles_its_axes_is_read(tmp_path):
    np.savez(path := tmp_path / "model.npz", P=BY_ACTION[[0, 1, 1]], R=REWARDS[:, [0, 1, 1]])
    assert solve(MDP.read(path), discount=0.9).values == VALUES


@pytest.mark.parametrize("per_transition", [False, True])
@pytest.mark.parametrize("form", [np.array, lambda a: list(map(sparse.csr_matrix, a))])
def test_actions_may_come_first(form, per_transition):
    rewards = form(np.repeat(REWARDS.T[..., None], 2, axis=2)) if per_transition else REWARDS
    mdp = MDP(form(BY_ACTION), rewards, actions_first=form is np.array)
    assert solve(mdp, discount=0.9).values == VALUES


def test_sparse_matrices_of_unlike_shapes_are_refused():
    with pytest.raises(InputError, match=r"one \(S, S\) matrix for each action"):
        MDP([sparse.eye_array(2), sparse.eye_array(3)], REWARDS)


@pytest.mark.parametrize(("column", "sign"), [("reward", ""), ("cost", "-")])
def test_an_infinite_loss_means_that_there_is_no_such_action(tmp_path, column, sign):
    forbidden = "inf" if sign else "-inf"
    (path := tmp_path / "model.csv").write_text(
        f"state,action,next_state,probability,{column}\na,stay,a,1,{sign}1\na,move,b,1,0\n"
        f"b,stay,b,1,{sign}2\nb,move,b,1,{forbidden}\n"
    )
    mdp = MDP.read(path)
    assert mdp.available.tolist() == [[True, True], [True, False]]
    assert abs(solve(mdp, discount=0.9).values) == pytest.approx([18, 20])


def test_a_gymnasium_environment_of_ours_brings_its_horizon():
    env = gymnasium.make("sortes.gym:sortes/RiverSwim-v0", horizon=3)
    assert solve(env).from_start == pytest.approx(0.015)


def test_a_gymnasium_table_may_count_from_one():
    class Shifted(gymnasium.Env):
        def __init__(self):
            self.P = {1: {5: [(1, 2, 0, False)], 6: [(1, 1, 1, False)]}, 2: {5: [(1, 2, 3, False)]}}

    solution = solve(Shifted())
    assert (list(solution.mdp.state_names), list(solution.mdp.action_names)) == ([1, 2], [5, 6])
    assert solution.from_start == pytest.approx(3)


def test_the_empirical_mdp_has_the_frequencies_of_the_actions_that_were_tried():
    # State 2 was reached but never left, and 3 ends the episode.
    rows = np.array([[0, 1, 1, 3, 2], [0, 1, 2, 1, 6], [1, 0, 3, 3, -1]])
    mdp = empirical_mdp(3, *rows.T[:3], *rows.T[3:].astype(float))
    assert mdp.available[:3].tolist() == [[False, True], [True, False], [True, False]]
    assert mdp.dense()[0, 1, :4].tolist() == [0, 0.75, 0.25, 0]
    assert mdp.rewards[:3].sum(axis=1).tolist() == [3, -1, -1]
    assert mdp.ends.nonzero()[0].tolist() == [3]


def test_a_state_in_another_letter_case_does_not_take_an_action_away(tmp_path):
    path, rows = tmp_path / "model.csv", "state,action,next_state,probability,reward\n"
    path.write_text(rows + "old,keep,old,1,1\nOld,sell,old,1,5\n")
    with pytest.raises(
        InputError, match=r"line 3: nothing leads to the state 'Old'; spell it 'old'"
    ):
        MDP.read(path)
    path.write_text(rows + "a,go,A,1,1\nA,go,a,1,5\n")
    assert solve(MDP.read(path)).from_start == pytest.approx(3)


def test_only_the_rows_that_end_an_episode_need_a_mark(tmp_path):
    path = tmp_path / "model.csv"
    path.write_text("state,action,next_state,probability,reward,done\na,go,b,1,1,\nb,go,a,1,5,TRUE")
    assert solve(MDP.read(path), discount=1).from_start == pytest.approx(6)
