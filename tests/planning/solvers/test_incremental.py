import numpy as np
import pytest

from sortes import MDP, Rng, envs, solve
from sortes.core.jit import kernel
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.incremental import Planner, backward_induction
from tests.planning import oracles


@kernel
def plan(planner, model, rng):
    gain = planner.maximize_gain(model, 1e-7, 30)
    planner.break_ties(model, 1e-12, rng)
    return gain


def filled(transitions, rewards, shared_prob=0.0):
    states = len(rewards)
    model = SparseMDP.create(states, rewards.size, transitions.size, np.full(states, 1 / states))
    for (state, action), reward in np.ndenumerate(rewards):
        model.add_choice(state, action, reward, shared_prob)
        for target in np.flatnonzero(transitions[state, action]):
            model.add_outcome(target, (1 - shared_prob) * transitions[state, action, target])
    return model


@pytest.mark.parametrize("shared_prob", [0, 1e-4, 0.1])
def test_a_warm_planner_finds_the_best_policy_of_each_new_model(shared_prob):
    planner, rng = Planner.create(100), Rng.from_seed(0)
    problems = [envs.Garnet(100, 2, 1 + seed % 3, seed) for seed in range(6)]
    for problem in [*problems, envs.RiverSwim(100), envs.Grid(10, 1), envs.Replacement(100)]:
        transitions, rewards = problem.mdp.dense(), problem.mdp.rewards
        model = filled(transitions, rewards, shared_prob)
        gain = plan(planner, model, rng)
        transitions = (1 - shared_prob) * transitions + shared_prob / 100
        best = solve(MDP(transitions, rewards)).gain
        assert gain == pytest.approx(best.max(), abs=1e-5)
        earned = oracles.gain_of(model.actions[planner.policy], transitions, rewards)
        assert earned == pytest.approx(best, abs=1e-5)


def test_multichain_models_get_a_policy_that_is_best_everywhere():
    for seed in range(100):
        transitions, rewards, available = oracles.random_model(seed)
        planner, model = Planner.create(len(rewards)), filled(transitions, rewards)
        plan(planner, model, Rng.from_seed(seed))
        best = oracles.gains_by_linear_program(transitions, rewards, available | True)
        earned = oracles.gain_of(model.actions[planner.policy], transitions, rewards)
        assert earned == pytest.approx(best, abs=1e-4)


def test_ties_break_evenly():
    model = filled(np.ones((1, 4, 1)), np.array([[1.0, 0, 1, 1]]))
    values, policy = np.zeros((3001, 1)), np.zeros((3000, 1), np.int64)
    backward_induction(model, values, policy, 1e-9, Rng.from_seed(0))
    assert values[0, 0] == 3000
    assert np.bincount(policy[:, 0]) == pytest.approx([1000, 0, 1000, 1000], abs=4 * 26)


def test_a_model_of_nans_neither_hangs_nor_leaves_a_wild_policy():
    planner = Planner.create(100)
    model = filled(envs.RiverSwim(100).mdp.dense(), np.full((100, 2), np.nan))
    plan(planner, model, Rng.from_seed(0))
    assert (planner.policy // 2 == np.arange(100)).all()
