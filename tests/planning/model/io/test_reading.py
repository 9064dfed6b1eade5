from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sortes import MDP, InputError, envs, evaluate_policy, solve

TAXICAB = Path(__file__).parents[4] / "examples" / "taxicab.csv"
RIVER = envs.RiverSwim(4).mdp


def table(*rows, last=("reward",)):
    names = "state", "action", "next_state", "probability", *last
    return [dict(zip(names, row, strict=True)) for row in rows]


@pytest.fixture
def read_saved(tmp_path):
    def read(options=None, **arrays):
        np.savez(tmp_path / "model.npz", **arrays)
        return MDP.read(tmp_path / "model.npz", **options or {})

    return read


def test_howards_taxicab():
    mdp = MDP.read(TAXICAB)
    solution = solve(mdp)
    assert solution.gain == pytest.approx([1588 / 119] * 3)
    assert [mdp.action_names[action] for action in solution.policy] == ["stand"] * 3
    assert np.isnan(solution.gaps[1, 2])


def test_numbered_states_are_sorted_and_costs_minimised():
    rows = (10, "a", 2, 1, 5), (2, "a", 10, 1, 1), (2, "b", 2, 1, 4)
    mdp = MDP.read(table(*rows, last=["cost"]), start="10")
    assert list(mdp.state_names) == [2, 10]
    assert mdp.start.tolist() == [0, 1]
    assert solve(mdp).from_start == pytest.approx(3)


def test_a_state_with_no_rows_must_be_declared_an_end():
    rows = table(("in", "go", "out", 0.5, 1), ("in", "go", "in", 0.5, 1))
    with pytest.raises(InputError, match="row 0: the next state 'out' has no rows"):
        MDP.read(rows)
    assert solve(MDP.read(rows, ends=["out"]), discount=1).from_start == pytest.approx(2)


def test_a_done_column_ends_the_episode():
    rows = table((0, 0, 0, 0.5, 1, 1), (0, 0, 0, 0.5, 1, 0), last=["reward", "done"])
    assert solve(MDP.read(rows), discount=1).from_start == pytest.approx(2)


def test_arrays_are_found_by_name_or_by_shape(read_saved):
    start, policy = np.full(4, 0.25), np.full((4, 2), 0.5)
    by_name = read_saved(tx_mat=RIVER.dense(), r_mat=RIVER.rewards, d_0=start, expert=policy)
    by_shape = read_saved(x=RIVER.dense(), y=RIVER.rewards, z=start)
    for mdp in by_name, by_shape:
        assert (mdp.rewards == RIVER.rewards).all()
        assert (mdp.start == start).all()


def test_two_arrays_that_fit_need_a_choice(read_saved):
    arrays = {"x": RIVER.dense(), "y": RIVER.rewards, "z": 2 * RIVER.rewards}
    with pytest.raises(InputError, match="could be in 'y' or 'z'; say which with reward="):
        read_saved(**arrays)
    mdp = read_saved({"cost": "z", "start": "3"}, **arrays)
    assert (mdp.minimize, mdp.rewards.max(), mdp.start[3]) == (True, 2, 1)


def test_a_sparse_archive(read_saved):
    parts = {name: getattr(RIVER.transitions, name) for name in ("data", "indices", "indptr")}
    assert (read_saved(**parts, rewards=RIVER.rewards).dense() == RIVER.dense()).all()


def test_damaged_archives_are_refused(read_saved, tmp_path):
    with pytest.raises(InputError, match="is damaged"):
        read_saved(P=np.array([None]))
    read_saved(P=RIVER.dense(), R=RIVER.rewards)
    path = tmp_path / "model.npz"
    whole = path.read_bytes()
    for damaged in b"", whole[:200], whole[:100] + bytes(100) + whole[200:]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            MDP.read(path)


def test_gymnasium_chances_add_and_nothing_is_earned_after_the_end():
    twice = [(0.25, 0, 1, False), (0.25, 0, 1, False), (0.5, 1, 1, True)]
    mdp = MDP.from_gymnasium(SimpleNamespace(P={0: {0: twice}, 1: {0: [(1, 0, 100, False)]}}))
    assert mdp.dense()[0, 0, 0] == 0.5
    assert solve(mdp, discount=1).values[:2] == pytest.approx([2, 102])


def test_gymnasium_reference_values():
    cliff, lake = map(MDP.from_gymnasium, ("CliffWalking-v1", "FrozenLake-v1"))
    assert solve(cliff, discount=0.99).values[36] == pytest.approx(-12.2479, abs=1e-4)
    assert solve(cliff, discount=1).from_start == pytest.approx(-13)
    assert lake.states == 16
    assert solve(lake, discount=1).from_start == pytest.approx(14 / 17)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("CartPole-v1", "no table"),
        ("FrozenLak-v1", "cannot make"),
        ("os:Env-v0", "not a Gymnasium"),
    ],
)
def test_unusable_gymnasium_ids(name, message):
    with pytest.raises(InputError, match=message):
        MDP.from_gymnasium(name)


def test_a_mark_of_the_end_is_not_taken_for_the_start(read_saved, caplog):
    caplog.set_level("INFO", "sortes")
    assert read_saved(P=RIVER.dense(), R=RIVER.rewards, goal=np.eye(4)[3]).start[0] == 1
    assert "did not use 'goal'" in caplog.text


def test_a_row_that_is_done_needs_no_next_state():
    rows = (1, "a", "2.0", 1, 1, 0), (2, "a", None, 1, 5, 1)
    mdp = MDP.read(table(*rows, last=("reward", "done")))
    assert solve(mdp, discount=1).values == pytest.approx([6, 5, 0])


def test_numbers_for_names():
    mdp = MDP(RIVER.dense(), RIVER.rewards, state_names=[1, 2, 3, 4], action_names=[1, 2])
    assert mdp.start[0] == 1
    with pytest.raises(InputError, match="could mean either"):
        evaluate_policy(mdp, [1, 1, 1, 1])
    left = evaluate_policy(mdp, dict.fromkeys([1, 2, 3, 4], 1))
    assert left.from_start == pytest.approx(0.005)


def test_a_gymnasium_environment_stands_for_its_model():
    cliff = pytest.importorskip("gymnasium").make("CliffWalking-v1")
    assert solve(cliff, discount=1).from_start == pytest.approx(-13)
