import numpy as np
import pytest

import sortes
from sortes import envs


@pytest.mark.parametrize("threshold", [1, 7])
def test_each_worse_action_is_tried_exactly_until_it_is_known(threshold):
    mdp = sortes.MDP(np.ones((1, 3, 1)), [[0.2, 0.9, 0.5]])
    result = sortes.simulate(mdp, f"r-max:threshold={threshold}", 1000, runs=3, workers=1)
    assert result.visits[:, 0].tolist() == [[threshold, 1000 - 2 * threshold, threshold]] * 3


def test_it_travels_to_the_pairs_that_it_does_not_know():
    env = envs.DeepSea(size=12)
    result = sortes.simulate(env, "r-max:threshold=1", 5000, 3, workers=1, checkpoints=[2500, 5000])
    assert result.visits.min() >= 1
    assert np.diff(result.regret).max() == 0


def test_its_model_has_room_when_a_run_is_shorter_than_the_pairs_are_many():
    result = sortes.simulate(envs.Garnet(states=200, actions=4), "r-max", 20, runs=1)
    assert result.visits.sum() == 20
