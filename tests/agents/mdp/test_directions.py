import numpy as np
import pytest
from scipy import special, stats

import sortes
from sortes import agents, envs
from sortes.numerics.random.rng import Rng
from tests.agents.mdp.histories import ACTIONS, STATES, history, mean_and_error, problem, taught

HORIZON = 3


@pytest.mark.parametrize(
    ("env", "ours", "plain"),
    [
        (envs.DeepSea(10, horizon=10), "psql", "q-learning"),
        (envs.RiverSwim(horizon=20), "psql", "q-learning"),
        (envs.DeepSea(10, horizon=10), "posterior-pg", "policy-gradient"),
        (envs.RiverSwim(horizon=20), "posterior-pg", "policy-gradient"),
        (envs.TidalRiver(), "contextual-psrl", "psrl"),
    ],
)
def test_each_direction_beats_its_plain_counterpart(env, ours, plain):
    study = sortes.compare(env, [ours, plain], steps=50_000, runs=5, workers=1)
    (won, error), (lost, plain_error) = (mean_and_error(study[a].regret[:, -1]) for a in study)
    assert 2 * (won + 3 * error) < lost - 3 * plain_error


@pytest.mark.parametrize("agent", [agents.QLearning(optimistic=True), agents.PSQL(sigma=0)])
def test_episodic_q_values_match_a_plain_loop(agent):
    walk = history(300)
    learner = taught(agent.start(problem(horizon=HORIZON)), walk)
    q = np.ones((HORIZON + 1, STATES, ACTIONS)) * np.arange(HORIZON, -1, -1)[:, None, None]
    n = np.zeros(q.shape)
    for time, (state, action, reward, next_state) in enumerate(walk):
        cell = time % HORIZON, state, action
        n[cell] += 1
        step = (HORIZON + 1) / (HORIZON + n[cell])
        q[cell] = (1 - step) * q[cell] + step * (reward + q[cell[0] + 1, next_state].max())
    assert learner.table.values == pytest.approx(q[:-1])


def test_discounted_q_values_match_plain_loops():
    walk = history(500)
    plain = taught(agents.QLearning(discount=0.8).start(problem()), walk)
    optimistic = taught(agents.OptimisticQ(discount=0.8, bonus=0.1).start(problem()), walk)
    q, n = np.zeros((2, STATES, ACTIONS))
    hope, least = np.full((2, STATES, ACTIONS), 5.0)
    for state, action, reward, next_state in walk:
        pair = state, action
        n[pair] += 1
        step, bonus = 5 / (4 + n[pair]), 0.1 * np.sqrt(4 / n[pair])
        q[pair] += step * (reward + 0.8 * q[next_state].max() - q[pair])
        hope[pair] += step * (reward + 0.8 * least[next_state].max() + bonus - hope[pair])
        least[pair] = min(least[pair], hope[pair])
    assert plain.table.values[0] == pytest.approx(q)
    assert optimistic.lowest.values[0] == pytest.approx(least)


def test_psql_acts_on_one_draw_and_learns_from_the_largest_of_several():
    learner, rng = agents.PSQL(sigma=2, draws=3).start(problem(horizon=1)), Rng.from_seed(0)
    taught(learner, [(0, 0, 0.7, 0)] * 3)
    # The first action is now N(0.7, 1), and the second still N(1, 4).
    seconds = sum(learner.act(0, rng) for _ in range(3000))
    assert stats.binomtest(seconds, 3000, stats.norm.cdf(0.3 / np.sqrt(5))).pvalue > 1e-3
    next_states = [learner.optimistic_value(0, 0, rng) for _ in range(1000)]
    assert stats.kstest(next_states, lambda x: stats.norm.cdf(x, 1, 2) ** 3).pvalue > 1e-3


def test_q_learning_explores_with_probability_epsilon():
    learner, rng = agents.QLearning(epsilon=0.4).start(problem()), Rng.from_seed(0)
    taught(learner, [(0, 0, 1.0, 0)])
    assert stats.binomtest(sum(learner.act(0, rng) for _ in range(2000)), 2000, 0.2).pvalue > 1e-3


def test_policy_gradient_matches_plain_reinforce():
    walk, rng = history(90), Rng.from_seed(0)
    learner = agents.PolicyGradient(rate=0.5).start(problem(horizon=HORIZON))
    for step in walk:
        learner.act(step[0], rng)
        learner.update(*step, rng)
    logits, baselines = np.zeros((HORIZON, STATES, ACTIONS)), np.zeros((HORIZON, STATES))
    for start in range(0, len(walk), HORIZON):
        episode = walk[start : start + HORIZON]
        for stage, (state, action, _, _) in enumerate(episode):
            advantage = sum(step[2] for step in episode[stage:]) - baselines[stage, state]
            baselines[stage, state] += 0.1 * advantage
            score = np.eye(ACTIONS)[action] - special.softmax(logits[stage, state])
            logits[stage, state] += 0.5 * advantage * score
    assert learner.logits == pytest.approx(logits)


def test_posterior_pg_steps_along_the_natural_gradient_of_each_draw():
    learner = agents.PosteriorPG(rate=2, memory=0.6).start(problem(horizon=HORIZON))
    random, logits = np.random.default_rng(0), np.zeros((HORIZON, STATES, ACTIONS))
    for episode in (1, 2, 3):
        transitions = random.dirichlet(np.ones(STATES), (STATES, ACTIONS))
        rewards, values = random.random((STATES, ACTIONS)), np.zeros(STATES)
        learner.improve(sortes.MDP(transitions, rewards).choices, Rng.from_seed(0))
        for stage in reversed(range(HORIZON)):
            q = rewards + transitions @ values
            logits[stage] = 0.6 * logits[stage] + 2 * np.sqrt(episode) * q
            values = (special.softmax(logits[stage], axis=1) * q).sum(axis=1)
    assert learner.logits.reshape(logits.shape) == pytest.approx(logits)
