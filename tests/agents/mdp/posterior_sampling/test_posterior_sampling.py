import math

import numpy as np
import pytest

import sortes
from sortes import InputError, MDPProblem, Rng, agents, envs
from sortes.agents.registry import AGENTS

RIVER = envs.RiverSwim(states=6)


@pytest.mark.parametrize(("horizon", "published"), [(None, 106), (20, 68.8)])
def test_psrl_matches_osbands_table(horizon, published):
    env = envs.RiverSwim(states=6, horizon=horizon)
    regret = sortes.simulate(env, "psrl", 10**4, 200).realized_regret[:, -1]
    # The table averages 20 runs.
    assert abs(regret.mean() - published) < 2.5 * regret.std() * math.sqrt(1 / 20 + 1 / 200)


def test_psrl_matches_a_plain_reference():
    """A one-state MDP in one-step episodes, where PSRL is Beta Thompson sampling."""
    means, steps, runs = np.array([0.7, 0.5, 0.3]), 100, 4000
    rng, rows = np.random.default_rng(0), np.arange(runs)
    wins, losses = np.ones((2, runs, 3))
    for _ in range(steps):
        arm = rng.beta(wins, losses).argmax(axis=1)
        won = rng.random(runs) < means[arm]
        wins[rows, arm] += won
        losses[rows, arm] += ~won
    expected = (wins + losses - 2) @ (0.7 - means)
    env = envs.Tabular(sortes.MDP(np.ones((1, 3, 1)), [means]), noise="bernoulli", horizon=1)
    regret = sortes.simulate(env, "psrl:rewards=beta", steps, runs).regret[:, -1]
    assert abs(regret.mean() - expected.mean()) < 4 * expected.std() * math.sqrt(2 / runs)


@pytest.mark.parametrize("states", [5, 40], ids=["dense", "sparse"])
def test_an_episode_is_planned_by_backward_induction_on_the_draw(states):
    sampler = agents.PSRL().start(MDPProblem(states=states, actions=2, horizon=4, steps=100))
    with np.errstate(invalid="ignore"):  # In lanes whose result is set aside.
        sampler.start_epoch(Rng.from_seed(0))
    model, values = sampler.model, np.zeros(states)
    transitions = np.array(
        [[model.expected(c, unit, 0.0) for unit in np.eye(states)] for c in range(2 * states)]
    )
    np.testing.assert_allclose(transitions.sum(axis=1), 1)
    for stage in reversed(range(4)):
        q_values = (model.rewards + transitions @ values).reshape(states, 2)
        values = q_values.max(axis=1)
        np.testing.assert_array_equal(sampler.policy.actions[stage], q_values.argmax(axis=1))


def test_a_sparse_prior_plays_a_model_too_large_to_draw_in_full():
    env = envs.Garnet(states=5000, actions=3)
    assert sortes.simulate(env, "psrl", 10, 1).visits.sum() == 10
    with pytest.raises(InputError, match="too large"):
        sortes.simulate(env, "psrl:prior=1", 10, 1)


@pytest.mark.parametrize(
    "agent",
    [
        "psrl:prior=1:rewards=beta",
        "tsde",
        "opsrl:preset=lecture",
        "opsrl:preset=lecture:known_rewards=true",
    ],
)
def test_regret_levels_off(agent):
    regret = sortes.simulate(RIVER, agent, 10**5, 10, checkpoints=2).regret.mean(axis=0)
    assert regret[1] < 1.2 * regret[0] < 5000


def test_a_missing_action_is_never_played():
    available = np.arange(12).reshape(6, 2) % 4 != 0
    env = envs.Tabular(sortes.MDP(RIVER.mdp.dense(), RIVER.mdp.rewards, 1, available=available))
    visits = sortes.simulate(env, "opsrl:preset=paper", 2000, 2).visits
    assert not visits[:, ~available].any()


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("opsrl:preset=papr", "did you mean 'paper'"),
        ("opsrl:draws=4", "preset=lecture"),
        ("opsrl:preset=lecture:draws=0", "draws must be"),
        ("opsrl:preset=lecture:draws=1e6", "too large"),
        ("opsrl:preset=paper:rho=2", "rho must be"),
        ("psrl:prior=0", "prior must be"),
        ("psrl:rewards=poisson", "unknown rewards"),
    ],
)
def test_bad_settings_are_named(agent, cause):
    with pytest.raises(InputError, match=cause):
        sortes.simulate(RIVER, agent)


@pytest.mark.parametrize(
    ("spec", "epochs"), [("psrl", 25), ("tsde", 25), ("psrl:min_epoch=1", 100)]
)
def test_in_a_large_model_first_visits_do_not_end_an_epoch_at_once(spec, epochs):
    agent, started = AGENTS.resolve(spec).start(MDPProblem(states=256, actions=4)), 0
    for state in range(100):
        if agent.epochs.over():
            agent.epochs.start()
            started += 1
        agent.update(state, 0, 0.0, state + 1, None)
    assert started == epochs


def test_a_large_learner_is_saved_in_the_middle_of_its_shortest_epoch():
    learner = sortes.Learner(256, 4, seed=0, agent="psrl")
    learner.update(0, learner.act(0), 0.0, 1)
    loaded = sortes.Learner.from_dict(learner.to_dict())
    assert [loaded.act(state) for state in range(50)] == [learner.act(state) for state in range(50)]
