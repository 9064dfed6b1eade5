import json

import numpy as np
import pytest
from scipy import sparse

from sortes import MDP, InputError, envs, evaluate_policy, solve
from tests.planning import oracles

CYCLE = MDP([[[0, 1]], [[1, 0]]], [[1], [0]])


def assert_within(found, expected, error):
    assert np.abs(np.asarray(found) - expected).max() <= error + 1e-11


def shuffled(mdp):
    new = np.random.default_rng(0).permutation(mdp.states)
    state, action, next_state, prob, reward = mdp.outcomes()
    return MDP.from_outcomes(new[state], action, new[next_state], prob, reward, start=new[0])


def with_ends(mdp, ends, reward):
    """`ends` absorb, and `reward` maps next states to what reaching them pays."""
    state, action, next_state, prob, _ = mdp.outcomes()
    paid = np.where(ends[state], 0, reward[next_state])
    return MDP.from_outcomes(state, action, np.where(ends[state], state, next_state), prob, paid)


def test_riverswim_has_its_published_values():
    river = envs.RiverSwim().mdp
    solution = solve(river)
    assert solution.gain == pytest.approx([0.428622] * 6, abs=1e-6)
    assert solution.bias_span == pytest.approx(6.3103, abs=1e-4)
    assert solution.policy.tolist() == [1] * 6
    assert solve(river, horizon=20).values[0] == pytest.approx(3.39726, abs=1e-5)
    assert solve(envs.RiverSwim(horizon=20)).from_start == pytest.approx(3.39726, abs=1e-5)


def test_a_cycle_has_its_mean_reward():
    assert solve(CYCLE).gain == pytest.approx([0.5, 0.5])


def test_gain_depends_on_the_state():
    fork = MDP(np.eye(3)[[[1, 2], [1, 1], [2, 2]]], [[0, 5], [0.8, 0.8], [0.2, 0.2]])
    solution = solve(fork)
    assert solution.gain == pytest.approx([0.8, 0.8, 0.2])
    assert solution.gaps[0].tolist() == [0, np.inf]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_a_constant_reward_is_worth_its_geometric_sum(form):
    mdp = MDP(form(np.full((6, 3), 1 / 3)), np.ones((3, 2)))
    assert solve(mdp, discount=0.9).values == pytest.approx([10] * 3)


@pytest.mark.parametrize(("seeds", "states"), [(range(300), 9), (range(300, 330), 120)])
def test_gains_agree_with_a_linear_program(seeds, states):
    multichain = 0
    for seed in seeds:
        transitions, rewards, available = oracles.random_model(seed, states)
        solution = solve(MDP(transitions, rewards, available=available))
        expected = oracles.gains_by_linear_program(transitions, rewards, available)
        assert solution.error <= 1e-6
        assert_within(solution.gain, expected, solution.error + 1e-7)
        earned = oracles.gain_of(solution.policy, transitions, rewards)
        assert_within(earned, solution.gain, solution.error)
        keeps = available & (transitions @ expected >= expected[:, None] - 1e-11)
        best = np.where(keeps, rewards + transitions @ solution.bias, -np.inf).max(axis=1)
        assert_within(best, solution.gain + solution.bias, 1e-5)
        multichain += np.ptp(expected) > 1e-3
    assert multichain > len(seeds) / 5


@pytest.mark.parametrize("tolerance", [1e-6, 0.5])
def test_discounted_values_are_within_their_error_of_a_linear_program(tolerance):
    for seed in range(100):
        transitions, rewards, available = oracles.random_model(seed)
        discount = [0, 0.5, 0.95, 0.999][seed % 4]
        mdp = MDP(transitions, rewards, available=available)
        solution = solve(mdp, discount=discount, tolerance=tolerance)
        expected = oracles.values_by_linear_program(transitions, rewards, available, discount)
        assert_within(solution.values, expected, solution.error + 1e-8)
        chain, paid = oracles.under(solution.policy, transitions, rewards)
        earned = np.linalg.solve(np.eye(len(paid)) - discount * chain, paid)
        assert_within(earned, expected, solution.error + 1e-8)


def test_totals_agree_with_trying_every_policy():
    unbounded = 0
    for seed in range(200):
        transitions, rewards, available = oracles.random_model(seed, 5)
        rewards = np.abs(rewards) * (rewards > 0.3) * (-1) ** (seed // 2)
        policies = oracles.all_policies(available)
        best = np.max([oracles.total_of(p, transitions, rewards) for p in policies], axis=0)
        mdp = MDP(transitions, rewards, available=available)
        if np.isfinite(best).all() or (best.max() < np.inf and np.isfinite(best[~mdp.ends]).any()):
            solution = solve(mdp, discount=1)
            earned = oracles.total_of(solution.policy, transitions, rewards)
            for values in (solution.values, earned):
                np.testing.assert_allclose(values, best, rtol=0, atol=solution.error + 1e-11)
        else:
            unbounded += 1
            with pytest.raises(InputError, match="unbounded"):
                solve(mdp, discount=1)
    assert 30 < unbounded < 170


def test_finite_horizons_agree_with_a_plain_loop():
    for seed in range(20):
        transitions, rewards, available = oracles.random_model(seed)
        values = np.zeros(len(rewards))
        for _ in range(7):
            values = np.where(available, rewards + 0.9 * transitions @ values, -np.inf).max(axis=1)
        mdp = MDP(transitions, rewards, available=available)
        solution = solve(mdp, horizon=7, discount=0.9)
        assert_within(solution.values, values, solution.error)
        assert_within(evaluate_policy(mdp, solution, horizon=7, discount=0.9).values, values, 0)


@pytest.mark.parametrize("discount", [None, 0.99])
@pytest.mark.parametrize(
    "problem",
    [envs.Grid(40), envs.RiverSwim(3000), envs.Queue(500), envs.DeepSea(40)]
    + [envs.Garnet(2000, 3, successors) for successors in (1, 2, 10)],
    ids=lambda problem: problem.spec(),
)
def test_large_models_satisfy_their_optimality_equation(problem, discount):
    mdp = shuffled(problem.mdp)
    solution = solve(mdp, discount=discount)
    values = solution.values if discount else solution.bias
    ahead = (mdp.transitions @ values).reshape(mdp.rewards.shape)
    best = (mdp.rewards + (discount or 1) * ahead).max(axis=1)
    assert_within(best - values, 0 if discount else solution.gain, 1e-8 if discount else 1e-6)


def test_a_long_river_is_worth_swimming():
    assert solve(envs.RiverSwim(20_000)).from_start == pytest.approx(3 / 7, abs=1e-6)


def test_the_gain_is_right_when_the_bias_is_beyond_float64():
    river = envs.RiverSwim(100).mdp
    solution = solve(with_ends(river, np.arange(100) == 0, 1.0 * (np.arange(100) == 99)))
    assert not solution.gain.any()
    assert solution.bias_residual > 1e-3
    assert "bias is too large" in str(solution)


def test_a_total_is_certified_although_a_policy_can_linger_for_ages():
    goal = np.arange(900) == 899
    solution = solve(with_ends(envs.Grid(30, 1).mdp, goal, 1.0 * goal), discount=1)
    assert_within(solution.values, ~goal, solution.error)


def test_costs_are_minimised_and_reported_as_costs():
    transitions, rewards, _ = oracles.random_model(4)
    for criterion in ({}, {"discount": 0.9}, {"horizon": 3}):
        costs = solve(MDP(transitions, -rewards, minimize=True), **criterion)
        gains = solve(MDP(transitions, rewards), **criterion)
        assert costs.from_start == pytest.approx(-gains.from_start)
        assert costs.gaps == pytest.approx(gains.gaps)
        assert "cost" in json.dumps(costs.to_dict(), allow_nan=False)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_policy_does_not_depend_on_the_unit(unit):
    river = envs.RiverSwim().mdp
    solution = solve(MDP(river.dense(), unit * river.rewards), discount=0.99)
    assert solution.values / unit == pytest.approx(solve(river, discount=0.99).values)


def test_what_cannot_be_certified_raises():
    with pytest.raises(InputError, match="cannot be certified to 1e-18"):
        solve(envs.RiverSwim(), tolerance=1e-18)
    with pytest.raises(InputError, match="rewards cancel"):
        solve(MDP(CYCLE.dense(), [[1], [-1]]), discount=1)


@pytest.mark.parametrize(
    "setting",
    [{"discount": 1.1}, {"discount": "a"}, {"horizon": 0}, {"horizon": 10**12}, {"tolerance": 0}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        solve(CYCLE, **setting)
