"""Whole runs that skip, against runs that step."""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import Rng, blocks, envs
from sortes.agents.registry import AGENTS
from sortes.core.jit import tree
from sortes.study.fast_forward import mdp
from tests.agents.mdp.histories import STATES, history, problem

STEPS, RUNS = 200_000, 250


@sortes.compiled
class AlternatingState(NamedTuple):
    counts: blocks.TransitionCounts
    epochs: blocks.Epochs
    action: np.ndarray
    promise: float

    def act(self, state, rng):
        if self.epochs.over():
            self.action[0] = 1 - self.action[0]
            self.epochs.start()
        return self.action[0]

    def update(self, state, action, reward, next_state, rng):
        self.observe(state, action, reward, next_state, 1.0, 0.0)

    def observe(self, state, action, reward, next_state, count, sum_sq_dev):
        self.counts.observe(self.counts.pair(state, action), reward, next_state, count, sum_sq_dev)
        self.epochs.update(state, action, count)

    def commitment(self, state):
        action, visits, steps = self.epochs.commitment(state, self.action[0])
        return action, self.promise * visits, steps


@dataclass(frozen=True)
class Alternating(sortes.Agent):
    """It changes action in each epoch, so its visits show just where the epochs ended.

    With a `promise` above 1, it commits past the end of its epoch.
    """

    kinds = ("continuing MDP",)
    promise: float = 1.0

    def start(self, problem):
        counts = blocks.TransitionCounts.create(problem.states, problem.actions)
        # With a start of many visits, every run has much the same epochs.
        counts.visits[:] = 10_000
        epochs = blocks.DoublingEpochs.create(counts, growth=1.3)
        return AlternatingState(counts, epochs, np.zeros(1, int), self.promise)


def near_ties(noise):
    """Actions so alike that policies keep changing, and rewards that depend on the next state."""
    rng = np.random.default_rng(1)
    transitions = rng.dirichlet(np.ones(3), (3, 1)) + 0.003 * rng.random((3, 2, 3))
    transitions /= transitions.sum(axis=2, keepdims=True)
    rewards = 0.9 * rng.random((3, 1, 3)) + 0.003 * rng.random((3, 2, 3))
    return envs.Tabular(sortes.MDP(transitions, rewards), noise=noise)


def least_p(env, agent):
    """Over regret and realized regret at each checkpoint, their gap, and each pair's visits."""
    views = []
    for seed, skips in enumerate((True, False)):
        times = [STEPS // 2, 3 * STEPS // 4]
        result = sortes.simulate(
            env, agent, STEPS, RUNS, seed, checkpoints=times, fast_forward=skips, workers=1
        )
        assert (result.visits.sum(axis=(1, 2)) == STEPS).all()
        regret, realized = result.regret, result.realized_regret
        columns = regret, realized, np.diff(regret), realized - regret
        views.append(np.column_stack([*columns, result.visits.reshape(RUNS, -1)]))
    return stats.ks_2samp(*views, method="asymp").pvalue.min() * views[0].shape[1]


@pytest.fixture
def short_runs_skip(monkeypatch):
    monkeypatch.setattr(mdp, "LONGEST_STEPPED_RUN", 0)


@pytest.mark.usefixtures("short_runs_skip")
@pytest.mark.parametrize(
    ("agent", "noise"),
    [
        (Alternating(), "none"),
        (Alternating(), "bernoulli"),
        ("psrl", "bernoulli"),
        ("opsrl", "bernoulli"),
        ("ucrl2:width=0.05", "none"),
    ],
    ids=str,
)
def test_skipping_keeps_the_distribution_of_a_run(agent, noise):
    assert least_p(near_ties(noise), agent) > 0.01


@pytest.mark.usefixtures("short_runs_skip")
def test_an_agent_that_overstays_its_epochs_is_caught():
    assert least_p(near_ties("bernoulli"), Alternating(promise=1.02)) < 1e-4


def test_a_trillion_steps_earn_the_optimal_gain():
    env = envs.RiverSwim(noise="bernoulli")
    result = sortes.simulate(env, "psrl", 10**12, 20, workers=1)
    assert result.regret[:, -1].max() < 2000
    shares = sortes.stationary_law(env.mdp, np.ones(6, int))
    np.testing.assert_allclose(result.visits[:, :, 1].mean(axis=0) / 1e12, shares, rtol=1e-4)
    # Realized regret is now noise: about √T times the spread of the bias.
    assert 3e5 < result.realized_regret[:, -1].std() < 3e6


def test_short_and_episodic_runs_step():
    for env, steps in (envs.RiverSwim(), 10**6), (envs.RiverSwim(horizon=5), 10**9):
        given = env.problem(steps)
        stepping = given.interaction(AGENTS.resolve("psrl").start(given), env.start(steps), None)
        assert mdp.with_fast_forward(stepping, steps) is stepping


@pytest.mark.parametrize(
    "spec", ["psrl", "tsde", "opsrl:preset=lecture:draws=2", "ucrl2", "ucrl3", "scal"]
)
def test_within_its_commitment_an_agent_learns_the_same_from_counts(spec):
    """Interpreted, from random experience. Planning is left out: any policy will do."""
    agent, rng = AGENTS.resolve(spec).start(problem()), Rng.from_seed(0)
    walk = history(400)
    for state, action, reward, next_state in walk:
        agent.update(state, action, reward, next_state, rng)
    agent.epochs.start()
    stepped, stream = copy.deepcopy(agent), copy.deepcopy(rng)
    promises = [agent.commitment(state) for state in range(STATES)]
    steps = min(min(promise[2] for promise in promises), 1000)
    assert steps > 100
    for state, (action, visits, _) in enumerate(promises):
        rewards = np.random.default_rng(state).random(int(min(visits, steps // STATES)))
        for reward in rewards:
            assert stepped.act(state, rng) == action
            stepped.update(state, action, reward, 1, rng)
        if rewards.size:
            agent.observe(
                state, action, rewards.mean(), 1, rewards.size, rewards.size * rewards.var()
            )
    for (path, one), (_, other) in zip(
        tree.leaves((agent, stream)), tree.leaves((stepped, rng)), strict=True
    ):
        np.testing.assert_allclose(one, other, err_msg=path)
