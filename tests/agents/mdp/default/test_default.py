import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sortes
from sortes import envs
from sortes.agents.mdp.default.hyperparameters import Hyperparameters

RIVER = envs.RiverSwim(states=6).mdp


def regret(env, agent="opsrl", steps=10**4, runs=40):
    return sortes.simulate(env, agent, steps, runs).regret[:, -1]


@pytest.mark.parametrize(
    "env",
    [
        envs.RiverSwim(states=15),
        envs.RiverSwim(states=6, horizon=20),
        envs.Grid(size=5, noise="bernoulli"),
        envs.Garnet(states=12, actions=3),
    ],
    ids=["river", "episodes", "rooms", "garnet"],
)
def test_it_loses_much_less_than_psrl(env):
    assert regret(env).mean() < 0.6 * regret(env, "psrl").mean()


def test_no_run_sticks_on_the_near_reward():
    # Never finding the far reward costs 8,480.
    assert regret(envs.RiverSwim(states=25), steps=20_000, runs=100).max() < 2500


def test_few_runs_stick_on_a_slippery_chain():
    # A run that takes a slip for the rule, and so never finds the far reward, loses about 2,000.
    lost = regret(envs.Chain(states=7, slip=0.12), runs=400)
    assert (lost > 500).mean() < 0.02


def test_a_state_out_of_reach_does_not_distract_it_from_wide_noisy_moves():
    rng = np.random.default_rng(0)
    transitions = np.pad(rng.dirichlet(np.ones(60), (61, 8)), ((0, 0), (0, 0), (0, 1)))
    mdp = sortes.MDP(transitions, rng.uniform(0, 0.2, (61, 8)))
    within_reach = sortes.MDP(transitions[:60, :, :60], mdp.rewards[:60])
    lost, usual = (
        regret(envs.Tabular(model, noise="bernoulli"), steps=50_000, runs=4).mean()
        for model in (mdp, within_reach)
    )
    assert lost < 1.2 * usual


def test_it_stops_chasing_lucky_draws_in_a_large_maze_of_certain_moves():
    maze = envs.Grid(size=20, rooms=4, slip=0.0)
    # With its guesses at full weight throughout, it loses 0.8 a pair.
    assert regret(maze, steps=10**5, runs=4).mean() < 0.5 * maze.mdp.rewards.size


def test_it_dives_to_the_treasure():
    result = sortes.simulate(envs.DeepSea(size=12), "opsrl", 12 * 600, 10, checkpoints=2)
    assert (np.diff(result.regret) < 15).all()


def test_regret_grows_slowly_with_noise_and_with_states_out_of_reach():
    river = np.pad(RIVER.dense(), ((0, 4), (0, 0), (0, 4)))
    river[6:, :, 0] = 1
    env = envs.Tabular(
        sortes.MDP(river, np.pad(RIVER.rewards, ((0, 4), (0, 0)))), noise="bernoulli"
    )
    early, late = sortes.simulate(env, "opsrl", 10**6, 20, checkpoints=[10**4]).regret.mean(axis=0)
    # The search for the unseen states never quite stops. Linear growth would give 100.
    assert late < 15 * early


def test_units_do_not_matter():
    plain, moved = (
        regret(envs.Tabular(sortes.MDP(RIVER.dense(), RIVER.rewards * scale + shift)), runs=200)
        / scale
        for scale, shift in ((2.0, 0.0), (1e-3, -1e4))
    )
    assert abs(plain.mean() - moved.mean()) < 4 * plain.std() / 10


def test_known_rewards_are_used():
    bandit = envs.Tabular(sortes.MDP(np.ones((1, 3, 1)), [[0.4, 0.5, 0.45]]), noise="bernoulli")
    assert regret(bandit, "opsrl:known_rewards=true").max() < 1 < regret(bandit).mean()


@given(st.integers(1, 12), st.integers(1, 4), st.integers(0, 2**32), st.sampled_from([None, 1, 7]))
def test_it_plays_only_actions_that_exist_on_any_model(states, actions, seed, horizon):
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.full(states, 0.1), (states, actions)) + 0.01
    available = rng.random((states, actions)) < 0.6
    available[np.arange(states), rng.integers(actions, size=states)] = True
    rewards = rng.normal(size=(states, actions)) * 10.0 ** rng.integers(-9, 9)
    mdp = sortes.MDP(transitions / transitions.sum(2, keepdims=True), rewards, available=available)
    result = sortes.simulate(envs.Tabular(mdp, horizon=horizon), "opsrl", 300, 1)
    assert result.visits[0][available].sum() == 300


def test_natural_labels_save_regret():
    mdp = envs.Grid(size=12, rooms=1).mdp
    rng = np.random.default_rng(0)
    states, actions = rng.permutation(mdp.states), rng.random(mdp.rewards.shape).argsort(axis=1)
    state, action, next_state, *rest = mdp.outcomes()
    columns = states[state], actions[state, action], states[next_state], *rest
    shuffled = sortes.MDP.from_outcomes(*columns, int(states[0]))
    natural, unnatural = (regret(model, steps=20_000, runs=3).mean() for model in (mdp, shuffled))
    assert natural < 0.7 * unnatural


def test_it_is_shown_as_tuned_and_its_numbers_are_settings():
    study = sortes.compare(RIVER, ["opsrl", "opsrl:tail=20"], steps=5000, runs=5)
    assert "opsrl (tuned)" in str(study)
    assert study["opsrl"].regret[:, -1].mean() < study["opsrl:tail=20"].regret[:, -1].mean()
    assert len(Hyperparameters._fields) <= 12
    with pytest.raises(sortes.InputError, match="tail is a setting of preset=tuned"):
        sortes.agents.OPSRL(preset="lecture", tail=1)
