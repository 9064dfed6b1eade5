import pickle

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import MDP, InputError, Rng, envs
from sortes.core.jit import kernel


@kernel
def play_at_random(env, actions, steps, rng):
    """Each step's state, action, reward, next state, gap and optimal reward."""
    log = np.empty((steps, 6))
    env.reset(rng)
    for row in log:
        action = rng.integer(actions)
        row[0], row[1], row[4], row[5] = env.state(), action, env.gap(action), env.optimal_reward()
        row[2], row[3] = env.step(action, rng)
    return log


def play(problem, steps=200_000):
    return play_at_random(
        problem.start(steps), problem.problem(steps).actions, steps, Rng.from_seed(0)
    ).T


def test_steps_follow_the_model():
    problem = envs.Garnet(8, 2, 5, noise="bernoulli")
    state, action, reward, next_state, *_ = play(problem)
    counts = np.histogramdd([state, action, next_state], (8, 2, 8))[0]
    expected = counts.sum(axis=2, keepdims=True) * problem.mdp.dense()
    assert not counts[expected == 0].any()
    assert stats.chisquare(counts[expected > 0], expected[expected > 0], ddof=15).pvalue > 1e-3
    assert set(reward) == {0, 1}
    means = problem.mean_rewards()[state.astype(int), action.astype(int)]
    assert abs(np.mean((reward - means) * means)) < 4 * 0.5 / np.sqrt(reward.size)


@pytest.mark.parametrize(
    "problem",
    [
        envs.RiverSwim(),
        envs.RiverSwim(horizon=20),
        envs.Gym("FrozenLake-v1"),
        envs.Inventory(),
        envs.RandomMDP(noise="none"),
        envs.RandomMDP(prior=0.01, horizon=5),
    ],
    ids=lambda problem: problem.spec(),
)
def test_gaps_add_up_to_the_reward_lost(problem):
    _, _, reward, _, gap, optimal_reward = play(problem)
    batches = (optimal_reward - reward - gap).reshape(100, -1).mean(axis=1)
    assert abs(batches.mean()) < 4 * stats.sem(batches) < gap.mean() / 10


def test_episodes_start_afresh():
    state, *_, optimal_reward = play(envs.RiverSwim(horizon=20), 2000)
    assert not state[::20].any()
    assert optimal_reward[:20].sum() == pytest.approx(3.39726, abs=1e-5)


def test_a_continuing_run_restarts_at_an_end_and_pays_whole_rewards():
    state, _, reward, next_state, *_ = play(envs.Gym("FrozenLake-v1"))
    assert not np.isin(state, [5, 7, 11, 12, 15]).any()
    assert set(reward) == {0, 1}
    assert not next_state[reward == 1].any()


def test_where_every_step_costs_a_run_pauses_at_an_end_so_that_ending_pays():
    cliff = envs.Gym("CliffWalking-v1")
    assert cliff.problem(1).reward_range == (-100, 0)
    # The shortest path takes 13 steps, and the pause 128 on average.
    assert cliff.start(1).optimal_reward() == pytest.approx(-13 / (13 + 128))
    best, upwards = sortes.solve(cliff.played).policy, np.zeros(cliff.played.states, int)
    gains = [sortes.evaluate_policy(cliff.played, policy).from_start for policy in (best, upwards)]
    assert gains == pytest.approx([-13 / 141, -1])


def test_an_agent_that_never_reaches_the_goal_of_the_cliff_ranks_last():
    cliff, steps = envs.Gym("CliffWalking-v1"), 20_000
    learner = sortes.simulate(cliff, "q-learning:epsilon=0:optimistic=true:discount=0.9", steps, 4)
    never_ending = steps * (cliff.start(1).optimal_reward() + 1)
    assert learner.realized_regret[:, -1].max() < never_ending / 2


@pytest.mark.parametrize(
    ("costs", "gain"),
    [
        ([1, 10], -10 / (1 + 128)),  # To wait for ever is cheaper than a step that ends.
        ([0, 10], 0),  # Waiting is free, so it is no worse than ending.
        ([1, -5], 5),  # Ending pays by itself.
    ],
)
def test_a_pause_is_added_only_where_never_ending_has_a_cost(costs, gain):
    mdp = MDP(np.eye(2)[[[0, 1], [1, 1]]], [costs, [0, 0]], minimize=True)
    assert envs.Tabular(mdp).start(1).optimal_reward() == pytest.approx(gain)


@pytest.mark.parametrize(
    ("endings", "paid", "minimize", "best"),
    [
        ([0.01, 0.5], [1, 1], True, 1),  # Every policy ends, and every step costs the same.
        ([0.01, 0.5], [1, 2], True, 1),  # Dawdling is cheaper by the step, and dearer in all.
        ([0.01, 0.5], [1, 1], False, 0),  # The point is to survive.
        ([0.01, 0.5], [1, 1.5], False, 0),
        ([0, 0.5], [1, 1.5], False, 0),
    ],
)
def test_a_continuing_run_prefers_the_policy_with_the_best_episodes(endings, paid, minimize, best):
    transitions = [[[1 - p, p] for p in endings], [[0, 1], [0, 1]]]
    env = envs.Tabular(MDP(transitions, [paid, [0, 0]], minimize=minimize))
    gaps = env.start(1).gaps[0, 0]
    assert gaps[best] == 0 and gaps[1 - best] > 0.1


@pytest.mark.parametrize("horizon", [None, 3])
@pytest.mark.parametrize("penalty", [-1e4, -1e10, -1e14])
def test_a_penalty_that_forbids_an_action_hides_no_gap(penalty, horizon):
    mdp = MDP(np.eye(2)[[[0, 1, 0], [1, 1, 1]]], [[1, 0, 1], [3, 3 - 1e-6, penalty]])
    env = envs.Tabular(mdp, horizon=horizon).start(1)
    assert env.gaps[0, 1] == pytest.approx([0, 1e-6, 3 - penalty])
    assert env.gaps[0, 0] == pytest.approx([2, 0, 2])


def test_a_gain_that_depends_on_the_state_is_refused_unless_out_of_reach():
    model = np.eye(3)[[[1, 2], [1, 1], [2, 2]]], [[0, 0], [0.8, 0.8], [0.2, 0.2]]
    with pytest.raises(InputError, match="gain depends on the state"):
        envs.Tabular(MDP(*model)).start(1)
    assert envs.Tabular(MDP(*model, start=2)).start(1).optimal_reward() == pytest.approx(0.2)
    assert envs.Tabular(MDP(*model), horizon=2).start(1).optimal_reward() == pytest.approx(0.4)


def test_agents_are_told_costs_as_rewards_and_which_actions_exist():
    mdp = MDP(np.ones((1, 3, 1)), [[2, 5, 9]], available=[[1, 1, 0]], minimize=True)
    problem = envs.Tabular(mdp).problem(1)
    assert problem.reward_range == (-5, -2)
    assert problem.available.tolist() == [[True, True, False]]
    assert envs.Tabular(mdp).start(1).gap(1) == pytest.approx(3)
    with pytest.raises(InputError, match="Bernoulli noise needs"):
        envs.Tabular(mdp, noise="bernoulli").problem(1)


def test_a_problem_travels_as_its_settings():
    grid = envs.Grid(30)
    optimal_reward = grid.start(1).optimal_reward()
    assert len(sent := pickle.dumps(grid)) < 500
    assert pickle.loads(sent).start(1).optimal_reward() == optimal_reward


@pytest.mark.parametrize(
    ("problem", "gain"),
    [
        (envs.SixArms(), 1),
        (envs.Chain(), 0.8**5 + 0.2 * 0.2),
        (envs.DeepSea(7, seed=3), 1 / 7),
        (envs.Grid(5, rooms=1, slip=0), 1 / 9),
        (envs.LowerBound(), (0.2 + envs.LowerBound().epsilon) / (0.4 + envs.LowerBound().epsilon)),
        (envs.Replacement(3, wear=1, cost=1), 1 / 2),
        (envs.Queue(1, speeds=1, arrival=0.5), 1 / 2),
    ],
)
def test_gains_have_their_closed_forms(problem, gain):
    assert sortes.solve(problem).from_start == pytest.approx(gain, abs=1e-6)


def test_the_best_inventory_policy_orders_up_to_a_level():
    orders = sortes.solve(envs.Inventory()).policy
    levels = (np.arange(orders.size) + orders)[orders > 0]
    assert levels.size > 1
    assert np.ptp(levels) == 0


def test_every_policy_mixes_in_jump_riverswim():
    assert envs.JumpRiverSwim().mdp.dense().min() == pytest.approx(0.01 / 6)


@pytest.mark.parametrize(
    "problem",
    [envs.Grid(size, rooms) for size in range(5, 10) for rooms in (4, 9)]
    + [envs.LowerBound(states, actions) for states in (2, 14) for actions in (3, 6)],
)
def test_all_states_are_connected(problem):
    assert sortes.communication(problem) == "communicating"


@pytest.mark.parametrize("successors", [3, 9, 20])
def test_garnet_successors_are_distinct(successors):
    mdp = envs.Garnet(20, 4, successors).mdp
    assert (np.count_nonzero(mdp.dense(), axis=2) == successors).all()


@pytest.mark.parametrize(
    "make",
    [
        lambda: envs.RiverSwim(1),
        lambda: envs.RiverSwim(10**9),
        lambda: envs.RiverSwim(noise="gauss"),
        lambda: envs.RiverSwim(horizon=0),
        lambda: envs.Grid(rooms=3),
        lambda: envs.Grid(3, rooms=9),
        lambda: envs.Garnet(2, successors=3),
        lambda: envs.Garnet(10**9),
        lambda: envs.LowerBound(states=5),
        lambda: envs.Tabular("model.npz"),
        lambda: envs.Gym(5).mdp,
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(InputError):
        make()


def test_a_large_part_that_all_rewards_share_hides_no_gap():
    river = envs.RiverSwim().mdp
    plain, raised = (
        envs.Tabular(MDP(river.dense(), river.rewards + shared)).start(1) for shared in (0, 1e9)
    )
    assert raised.gaps == pytest.approx(plain.gaps, abs=1e-6)
    assert raised.optimal_rewards - 1e9 == pytest.approx(plain.optimal_rewards, abs=1e-6)
