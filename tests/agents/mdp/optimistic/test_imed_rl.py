import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

import sortes
from sortes import agents, envs
from sortes.numerics.special import k_inf
from tests.agents.mdp.histories import STATES, history, mean_and_error, problem, tallied, taught


def plain_divergence(atoms, weights, target, ceiling):
    def loss(tilt):
        return -np.average(np.log1p(-tilt * (atoms - target) / (ceiling - target)), weights=weights)

    return -optimize.minimize_scalar(loss, bounds=(0, 1 - 1e-9), options={"xatol": 1e-11}).fun


@given(st.floats(0.001, 0.99), st.floats(0.01, 0.99))
def test_the_divergence_of_a_coin_is_its_kl(mean, share):
    target = mean + share * (1 - mean)
    found = k_inf(np.array([0.0, 1.0]), np.array([1 - mean, mean]), target, 1.0)
    assert found == pytest.approx(special.rel_entr([mean, 1 - mean], [target, 1 - target]).sum())


@given(st.integers(0, 10**6), st.floats(0.01, 0.95))
def test_the_divergence_matches_scipy(seed, share):
    random = np.random.default_rng(seed)
    atoms, weights = 3 * random.random(4), random.random(4) ** 3
    mean = np.average(atoms, weights=weights)
    arguments = atoms, weights, mean + share * (3 - mean), 3.0
    assert k_inf(*arguments) == pytest.approx(plain_divergence(*arguments), rel=1e-5)


@pytest.mark.parametrize("index", ["package", "paper"])
@pytest.mark.parametrize("seed", range(4))
def test_the_least_index_matches_a_plain_one(seed, index):
    walk = history(150, seed, concentration=2)
    learner = taught(agents.IMEDRL(index).start(problem()), walk)
    learner.solve()
    moves, totals = tallied(walk)
    n, bias = moves.sum(axis=2), learner.bias
    laws = (moves + 1 / STATES) / (n[..., None] + 1)
    values = (totals + 0.5) / (n + 1) + laws @ bias
    trusted = n >= np.log(n.max(axis=1, keepdims=True)) ** 2
    assert np.ptp(np.where(trusted, values, -np.inf).max(axis=1) - bias) < 2e-3
    for state in range(STATES):
        indices, worse, ceiling = np.log(n[state]), values[state].argmin(), 1 + bias.max()
        rewards = [0.5] + [step[2] for step in walk if step[:2] == (state, worse)]
        atoms, weights = np.add.outer(rewards, bias), np.tile(laws[state, worse], len(rewards))
        divergence = plain_divergence(atoms.ravel(), weights, values[state].max(), ceiling)
        indices[worse] += n[state, worse] * (divergence + (index == "package") * np.log(ceiling))
        learner.score(state)
        assert learner.scores.argmax() == indices.argmin()
        assert -learner.scores.max() == pytest.approx(indices.min())


@pytest.mark.parametrize(
    ("states", "steps", "theirs", "their_error"), [(6, 10**4, 38, 3), (25, 2 * 10**4, 352, 18)]
)
def test_regret_is_that_of_statisticalrl(states, steps, theirs, their_error):
    result = sortes.simulate(envs.RiverSwim(states), "imed-rl:index=package", steps, 30, workers=1)
    mean, error = mean_and_error(result.regret[:, -1])
    assert abs(mean - theirs) < 3 * np.hypot(error, their_error)


def test_the_default_index_does_not_settle_on_a_worse_action():
    """The package's extra term grows with the span of the bias, which slow swaps make large."""
    swaps = np.array([[0.99, 0.01], [0.01, 0.99]])
    mdp = sortes.MDP(np.stack([swaps, swaps], axis=1), [[0.5, 0.7], [0, 0]])
    env = envs.Tabular(mdp, noise="bernoulli")
    paper, package = (
        sortes.simulate(env, agent, 20_000, runs=30, workers=1).regret[:, -1]
        for agent in ("imed-rl", "imed-rl:index=package")
    )
    # A run that always takes the worse action loses about 2,000.
    assert package.max() > 1500
    assert paper.max() < 1000
