import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import MDPProblem, Rng, agents, envs
from tests.agents.mdp.posterior_sampling import plain_opsrl

PROBLEM = MDPProblem(states=6, actions=2, steps=10**5)
STEPS = 1000


def test_presets_have_the_stated_constants():
    lecture = agents.OPSRL(preset="lecture").constants(PROBLEM)
    assert lecture == pytest.approx((33, 1, 1, 547.72), abs=0.01)
    paper = agents.OPSRL(preset="paper").constants(PROBLEM)
    assert paper == pytest.approx((33, 14.5087, 14.5087, 547.72 + 12 * 14.508658 * 6**4), rel=1e-5)
    state = agents.OPSRL(preset="paper").start(PROBLEM)
    assert (state.psi, *state.posterior.transitions[:2], state.eta) == paper


def test_the_simple_rule_lowers_each_probability_and_gives_the_rest_to_one_state():
    agent = agents.OPSRL(preset="lecture", draws=200).start(PROBLEM)
    counts = np.array([300.0, 0, 95, 5, 0, 0])
    for next_state in counts.nonzero()[0]:
        agent.observe(0, 1, 0.0, next_state, counts[next_state], 0.0)
    agent.add_simple_optimistic_samples(0, 1, Rng.from_seed(0))
    samples = [[agent.model.expected(z, unit, 0.0) for unit in np.eye(6)] for z in range(6)]
    p_hat = counts / 400
    lower = p_hat - np.minimum(p_hat, np.sqrt(3 * p_hat * np.log(24) / 400) + 3 * np.log(24) / 400)
    np.testing.assert_allclose(samples, lower + (1 - lower.sum()) * np.eye(6), atol=1e-12)


@pytest.fixture(scope="module")
def reference():
    """A problem on which both ways of sampling matter, and the plain algorithm's visits to it."""
    rng = np.random.default_rng(5)
    transitions, rewards = rng.dirichlet(np.full(3, 2), (3, 2)), rng.random((3, 2))
    rewards[:, 1] = rewards[:, 0] + np.array([0.03, -0.05, 0.04])
    visits = [plain_opsrl.visits_of_a_run(transitions, rewards, STEPS, rng) for _ in range(250)]
    return envs.Tabular(sortes.MDP(transitions, rewards, start=0)), np.array(visits)


@pytest.mark.parametrize(
    ("change", "agrees"), [("", True), (":draws=1", False), (":threshold=0", False)]
)
def test_the_lecture_preset_plays_as_plain_numpy_does(reference, change, agrees):
    env, expected = reference
    agent = f"opsrl:preset=lecture:known_rewards=true{change}"
    visits = sortes.simulate(env, agent, STEPS, 2000, workers=1).visits
    assert (stats.ks_2samp(visits, expected, method="asymp").pvalue.min() > 1e-3) == agrees
