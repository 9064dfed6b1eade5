"""What must hold of every baseline and further direction."""

import dataclasses

import numpy as np
import pytest

import sortes
from sortes import envs
from sortes.agents.registry import AGENTS
from sortes.interfaces.contextual_mdp import ContextualMDPProblem
from tests.agents.mdp.histories import problem

CONTINUING = ["ucrl2", "ucrl3", "scal", "osp", "imed-rl", "imed-rl:index=package", "optimistic-q"]
EPISODIC = ["ucbvi", "ucbvi:bonus=hoeffding:width=0.05", "psql", "posterior-pg", "policy-gradient"]
CASES = [(a, None) for a in CONTINUING] + [(a, 4) for a in EPISODIC]
CASES += [("q-learning:epsilon=0.02", None), ("q-learning:epsilon=0.02", 4)]


def forks(horizon, scale=1.0, shift=0.0):
    """Three states, in each of which one action is missing and one is much the best."""
    rewards = np.array([[0, 0.25, 1], [1, 0, 0.25], [0.25, 1, 0]])
    available = np.array([[True, False, True], [True, True, False], [True, True, False]])
    transitions = np.random.default_rng(0).dirichlet(np.full(3, 3), (3, 3))
    mdp = sortes.MDP(transitions, shift + scale * rewards, available=available)
    return envs.Tabular(mdp, horizon=horizon)


def play(env, agent, steps):
    checkpoints = [steps // 2, steps]
    return sortes.simulate(env, agent, steps=steps, runs=3, workers=1, checkpoints=checkpoints)


@pytest.mark.parametrize(("agent", "horizon"), CASES)
def test_it_learns_among_the_actions_that_exist(agent, horizon):
    env = forks(horizon)
    result = play(env, agent, 300_000)
    assert result.visits[:, ~env.mdp.available].sum() == 0
    # Playing at random loses about 0.45 a step.
    assert np.diff(result.regret).max() / 150_000 < 0.045


@pytest.mark.parametrize(("agent", "horizon"), CASES)
def test_the_units_of_reward_do_not_matter(agent, horizon):
    unit, other = play(forks(horizon), agent, 2000), play(forks(horizon, 1024, -4096), agent, 2000)
    assert other.regret == pytest.approx(1024 * unit.regret, rel=1e-5)


@pytest.mark.parametrize(
    ("agent", "horizon"),
    [("ucrl2", None), ("ucrl3", None), ("imed-rl", None), ("ucbvi:width=0.01", 1)],
)
def test_known_rewards_save_regret(agent, horizon):
    mdp = sortes.MDP(np.ones((1, 10, 1)), [np.linspace(0.1, 0.6, 10)])
    env = envs.Tabular(mdp, noise="bernoulli", horizon=horizon)
    told, untold = (play(env, f"{agent}:known_rewards={known}", 5000) for known in (True, False))
    assert told.regret[:, -1].max() < untold.regret[:, -1].min()


@pytest.mark.parametrize(("agent", "horizon"), CASES)
def test_huge_problems_are_refused(agent, horizon):
    with pytest.raises(sortes.InputError, match="too large"):
        AGENTS.resolve(agent).start(problem(states=10**7, actions=100, horizon=horizon))


@pytest.mark.parametrize(
    ("agent", "given", "message"),
    [
        ("osp", problem(states=13), "number of policies"),
        ("osp", problem(steps=10**8), "number of steps"),
        ("osp", problem(steps=None), "length of the run"),
        ("ucbvi", problem(steps=None, horizon=2), "length of the run"),
        ("ucrl3", problem(reward_range=(0, np.inf)), "bounded range"),
        (
            "contextual-psrl",
            ContextualMDPProblem(states=100, actions=2, horizon=5, features=3),
            "too large",
        ),
    ],
)
def test_what_cannot_be_played_is_refused(agent, given, message):
    with pytest.raises(sortes.InputError, match=message):
        AGENTS.resolve(agent).start(given)


@pytest.mark.parametrize("name", [*CONTINUING, *EPISODIC, "q-learning", "contextual-psrl"])
@pytest.mark.parametrize("bad", [-1, float("nan"), "many"])
def test_every_setting_is_checked(name, bad):
    agent = AGENTS.resolve(name)
    for field in dataclasses.fields(agent):
        with pytest.raises(sortes.InputError, match=field.name):
            dataclasses.replace(agent, **{field.name: bad})
