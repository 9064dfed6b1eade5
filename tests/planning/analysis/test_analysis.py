import numpy as np
import pytest

import sortes
from sortes import MDP, envs
from tests.planning import oracles


def chain(matrix, start=0):
    return MDP(np.array(matrix)[:, None], np.zeros((len(matrix), 1)), start)


def test_riverswim_has_its_published_diameters():
    assert sortes.diameter(envs.RiverSwim(6)) == pytest.approx(14.7223, abs=1e-4)
    assert sortes.diameter(envs.RiverSwim(25)) == pytest.approx(78.06, abs=0.005)


def test_a_grid_with_no_slip_has_manhattan_distances():
    times = sortes.hitting_times(envs.Grid(12, rooms=1, slip=0), 143)
    assert times == pytest.approx(np.indices((12, 12)).sum(axis=0).ravel()[::-1])


def test_hitting_times_agree_with_trying_every_policy():
    for seed in range(60):
        transitions, rewards, available = oracles.random_model(seed, 5)
        times = sortes.hitting_times(MDP(transitions, rewards, available=available))
        transitions[0], steps = np.eye(len(rewards))[0], -np.ones_like(rewards)
        steps[0] = 0
        totals = [oracles.total_of(p, transitions, steps) for p in oracles.all_policies(available)]
        assert times[:, 0] == pytest.approx(-np.max(totals, axis=0), rel=1e-6)


def test_hitting_times_follow_a_given_policy():
    times = sortes.hitting_times(envs.RiverSwim(4), [1, 3], policy=["left"] * 4)
    assert times == pytest.approx([np.inf, 0, 1, 0])


def test_communication_classes():
    assert sortes.communication(envs.RiverSwim()) == "communicating"
    assert sortes.communication(chain([[0.5, 0.5], [0, 1]])) == "weakly communicating"
    may_stay = MDP(np.eye(2)[[[0, 1], [1, 1]]], np.zeros((2, 2)))
    assert sortes.communication(may_stay) == "multichain"
    assert sortes.diameter(may_stay) == np.inf


def test_the_stationary_law_is_the_limit_from_the_start():
    for seed in range(60):
        matrix = oracles.random_model(seed)[0][:, 0]
        start = np.random.default_rng(seed).dirichlet(np.ones(len(matrix)))
        law = sortes.stationary_law(chain(matrix, start))
        assert law == pytest.approx(start @ oracles.limit_of(matrix), abs=1e-9)


@pytest.mark.parametrize("problem", [envs.RiverSwim(2000), envs.Garnet(20_000, 2, 5)])
def test_the_stationary_law_of_a_large_model_earns_the_gain(problem):
    solution = sortes.solve(problem)
    (paid,) = oracles.under(solution.policy, problem.mdp.rewards)
    assert sortes.stationary_law(problem) @ paid == pytest.approx(solution.from_start, abs=1e-6)


@pytest.mark.parametrize("switch", [0.5, 0.1, 0.003, 1e-6])
def test_the_mixing_time_of_two_states_has_a_closed_form(switch):
    steps = sortes.mixing_time(chain([[1 - switch, switch], [switch, 1 - switch]]))
    assert (1 - 2 * switch) ** steps <= 0.5 < (1 - 2 * switch) ** (steps - 1)


@pytest.mark.parametrize("matrix", [[[0, 1], [1, 0]], [[1, 0], [0, 1]]])
def test_periodic_and_multichain_policies_never_mix(matrix):
    assert sortes.mixing_time(chain(matrix)) == np.inf
