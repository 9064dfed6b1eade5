import numpy as np
import pytest
from scipy import sparse

from sortes import MDP, InputError, solve
from tests.planning import oracles

HALVES, ZEROS = np.full((2, 2, 2), 0.5), np.zeros((2, 2))


def test_every_form_gives_the_same_model():
    transitions, _, available = oracles.random_model(7)
    paid = np.random.default_rng(0).normal(size=transitions.shape)
    flat = (-1, len(transitions))
    dense = MDP(transitions, paid, available=available)
    matrices = (sparse.csr_array(array.reshape(flat)) for array in (transitions, paid))
    for mdp in dense, MDP(*matrices, available=available), MDP.from_outcomes(*dense.outcomes()):
        assert mdp.dense() == pytest.approx(transitions * available[..., None])
        assert mdp.rewards == pytest.approx((transitions * paid).sum(axis=2) * available)
        assert (mdp.available == available).all()


def test_the_model_keeps_its_own_copy():
    matrix = sparse.csr_array(np.eye(2))
    mdp = MDP(matrix, [[1], [2]])
    matrix.indices[:], matrix.data[:] = 10**6, 0
    assert solve(mdp).gain == pytest.approx([1, 2])


def test_rounded_rows_are_accepted():
    mdp = MDP(np.full((3, 1, 3), 0.333333), np.ones((3, 1)))
    assert solve(mdp, discount=0.999).values == pytest.approx([1000] * 3, abs=1e-6)


def test_a_short_row_is_named():
    transitions = HALVES.copy()
    transitions[1, 0, 1] = 0.4
    with pytest.raises(InputError, match=r"state 'wet', action 'wait' sum to 0\.9"):
        MDP(transitions, ZEROS, state_names=["dry", "wet"], action_names=["wait", "go"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": np.full((3, 2, 2), 0.5)}, "say actions_first=True"),
        ({"transitions": []}, "shape"),
        ({"transitions": 1}, "shape"),
        ({"transitions": [[1], [1, 2]]}, "array of numbers"),
        ({"transitions": HALVES * 1j}, "array of numbers"),
        ({"transitions": HALVES * np.nan}, "is nan"),
        ({"transitions": HALVES * [3, -1]}, "is -0.5"),
        ({"transitions": 0 * HALVES}, "available"),
        ({"transitions": sparse.csr_array(([1.0], [9], [0, 1, 1]), (2, 2))}, "not a valid sparse"),
        ({"transitions": sparse.coo_array((10**10, 10**10))}, "too large"),
        ({"rewards": [1, 2, 3]}, "rewards must have shape"),
        ({"rewards": [[0, 0], [np.inf, 0]]}, "state 1, action 0 is inf"),
        ({"rewards": HALVES * [np.nan, 1]}, "is nan"),
        ({"start": 2}, "start state"),
        ({"start": [0.5, 0.4]}, "sum to 0.9"),
        ({"start": "wet", "state_names": ["dry", "damp"]}, "unknown start state"),
        ({"available": [[1, 1], [0, 0]]}, "state 1 has no action"),
        ({"available": [1, 1]}, "available"),
        ({"state_names": ["a"]}, "1 state names"),
        ({"action_names": ["a", "a"]}, "twice"),
        ({"minimize": "yes"}, "minimize"),
    ],
)
def test_bad_models_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        MDP(**{"transitions": HALVES, "rewards": ZEROS} | change)


@pytest.mark.parametrize("target", [-1, 0.5, 10**12, np.nan, 1, [0, 0, 0]])
def test_bad_outcomes_are_refused(target):
    with pytest.raises(InputError):
        MDP.from_outcomes([0, 0], 0, target, 0.5, 0)


def test_restarting_replaces_an_end_by_the_start_law():
    mdp = MDP(np.eye(3)[[[1], [2], [2]]], [[0], [1], [0]], start=[0.25, 0.75, 0])
    assert mdp.ends.tolist() == [False, False, True]
    assert mdp.restarted().dense()[1, 0] == pytest.approx([0.25, 0.75, 0])
    assert solve(mdp.restarted()).from_start == pytest.approx(1 / 1.25)
