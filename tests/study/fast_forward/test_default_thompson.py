"""Fast-forward of the default `thompson` is the same random process as stepping."""

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import Rng, agents, envs
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import RegretTracker
from sortes.study.fast_forward.held_draws import HeldDrawsFastForward

LEVEL = 1e-4


@pytest.mark.parametrize(
    "env",
    [
        envs.Bernoulli([0.5, 0.42, 0.4, 0.3]),
        envs.Gaussian([5.0, 4.7, 4.5], sd=2),
        envs.Revenue([0.3, 0.1, 1], [1, 2, 0.2], sigma=0.7),
    ],
)
def test_both_regrets_and_the_trials_have_the_distribution_of_stepping(env):
    def columns(seed, fast):
        options = {"checkpoints": [1000, 5000], "workers": 1, "fast_forward": fast}
        result = sortes.simulate(env, "thompson", 20_000, 1500, seed, **options)
        regrets = np.diff(result.regret), result.realized_regret
        return np.hstack([*regrets, result.visits]).round(6)

    skipped = columns(0, True)
    assert stats.ks_2samp(skipped, columns(1, False)).pvalue.min() > LEVEL
    plain = sortes.simulate(env, "thompson", 20_000, 4, 0, fast_forward=False)
    assert not np.array_equal(plain.visits, skipped[:4, -plain.visits.shape[1] :])


def fit_of_one_epoch():
    """The trials of an epoch, against plain normal draws. Two challengers often both lead."""
    env, rounds = envs.Bernoulli([0.5] * 4), 200_000
    problem = env.problem(rounds)
    agent, tracker = agents.Thompson().start(problem), RegretTracker.create(problem)
    means, sds = agent.sampler
    means[:], sds[:] = [2.2, 0, 0.1, -1], [1, 0.3, 0.2, 1.2]
    agent.rounds_left[:] = agent.trials_left[:] = 2 * rounds
    skipping = HeldDrawsFastForward.create(BanditInteraction(agent, env.start(1), tracker), rounds)
    skipping.rest[0], rng = 0, Rng.from_seed(0)
    while left := rounds - tracker.visits.sum():
        assert skipping.run_steps(left, rng)
    winners = np.random.default_rng(0).normal(means, sds, (10**6, 4)).argmax(axis=1)
    return stats.chi2_contingency([tracker.visits, np.bincount(winners)]).pvalue


def test_each_arm_wins_as_often_as_its_draw_is_largest():
    assert fit_of_one_epoch() > LEVEL


def test_a_planted_bug_is_caught(monkeypatch):
    def ignores_the_other_challengers(self, leader, rng):
        arm = np.searchsorted(self.cumulative_rates, rng.uniform() * self.cumulative_rates[-1])
        z = self.lead(leader, arm)[0]
        return arm if rng.uniform() * np.sqrt(z * z + 2 * rng.exponential()) < z else leader

    monkeypatch.setattr(HeldDrawsFastForward, "proposed_round", ignores_the_other_challengers)
    assert fit_of_one_epoch() < LEVEL


@pytest.mark.parametrize(
    "env", [envs.Bernoulli([0.3]), envs.Gaussian([2], 3), envs.Revenue([0.4], [2], 1, cap=5)]
)
def test_summed_rewards_have_the_distribution_of_single_ones(env):
    arms, rng = env.start(1), Rng.from_seed(0)
    summed = np.array([arms.reward_sums(0, 6, rng) for _ in range(2000)])
    single = np.array([arms.step(0, rng) for _ in range(12_000)]).reshape(-1, 6)
    plain = np.column_stack([single.sum(axis=1), 6 * single.var(axis=1)])
    assert stats.ks_2samp(summed.round(9), plain.round(9)).pvalue.min() > LEVEL


def test_a_trillion_rounds_stay_near_the_lai_robbins_rate():
    env = envs.Bernoulli([0.5, 0.4, 0.3])
    result = sortes.simulate(env, "thompson", 10**12, 100, workers=1, checkpoints=[10**9])
    assert (result.visits.sum(axis=1) == 10**12).all()
    slopes = np.diff(result.regret)[:, 0] / np.log(1e3)
    assert slopes.mean() == pytest.approx(env.lai_robbins(), abs=4 * stats.sem(slopes))
