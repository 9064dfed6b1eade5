import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import BanditProblem, Rng, agents

REWARDS = [0.0, 3.0, 0.0, 0.5, 4.0, 3.0, -1.0]


def trained(atoms):
    state = agents.NPTS(atoms).start(BanditProblem(arms=2, reward_range=(-1, 4)))
    for reward in REWARDS:
        state.update(0, reward, None)
    return state


def test_a_score_is_the_dirichlet_mean_of_the_history_and_the_top():
    state, rng = trained(64), Rng.from_seed(0)
    scores = np.array([state.scores(rng).copy() for _ in range(1500)])
    plain = np.random.default_rng(0).dirichlet(np.ones(8), 20_000) @ [4.0, *REWARDS]
    without_top = np.random.default_rng(0).dirichlet(np.ones(7), 20_000) @ REWARDS
    assert stats.ks_2samp(scores[:, 0], plain).pvalue > 1e-3
    assert stats.ks_2samp(scores[:, 0], without_top).pvalue < 1e-6
    assert (scores[:, 1] == 4).all()


def test_merging_atoms_keeps_the_total_and_the_top():
    state = trained(3)
    assert state.counts[0] @ (4 - state.gaps[0]) == pytest.approx(4 + sum(REWARDS))
    assert (state.gaps[0, 0], state.counts[0, 0]) == (0, 2)


def test_it_needs_a_top():
    with pytest.raises(sortes.InputError, match="known highest value"):
        sortes.simulate("gaussian:means=0,1", "npts", 10, 1)
