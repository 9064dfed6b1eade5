from itertools import pairwise

import numpy as np
import pytest

import sortes


@pytest.mark.parametrize(
    ("env", "agent"),
    [
        ("random-bernoulli", "beta-thompson"),
        ("logistic", "linucb"),
        ("random-assortment:items=5:capacity=2", "mnl-thompson"),
        ("riverswim:horizon=5", "q-learning"),
        ("tidal-river:states=3", "q-learning"),
    ],
)
def test_a_rollout_is_a_run_of_the_simulator(env, agent):
    steps = list(sortes.rollout(env, agent, steps=60, seed=3, run=1))
    result = sortes.simulate(env, agent, 60, 2, 3, checkpoints=60)
    assert [step.regret for step in steps] == result.regret[1].tolist()
    assert [step.number for step in steps] == result.times.tolist()


def test_each_step_keeps_the_posterior_of_its_moment():
    steps = list(sortes.rollout("riverswim:states=3", "psrl", steps=50, seed=0))
    visits = np.zeros((3, 2))
    for step, following in pairwise(steps):
        visits[step.state, step.action] += 1
        assert step.agent.posterior.counts.visits.tolist() == visits.ravel().tolist()
        assert step.next_state == following.state
        assert (step.reward > 0) <= (step.state in (0, 2))


def test_bad_input_is_refused_before_the_first_step():
    with pytest.raises(sortes.InputError, match="not bandit ones"):
        sortes.rollout("random-bernoulli", "psrl")
