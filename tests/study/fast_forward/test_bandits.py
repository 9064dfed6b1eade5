"""Fast-forward is the same random process as stepping."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import sortes
from sortes import envs
from sortes.agents.bandit.beta_thompson import BetaThompsonState
from sortes.agents.bandit.gaussian_thompson import GaussianThompsonState
from sortes.posteriors.beta import Beta
from sortes.posteriors.gaussian import Gaussian
from sortes.study.fast_forward import dispatch, skip
from sortes.study.fast_forward.envelopes import ABOVE, BELOW, ArmPosterior, BetaTails, GaussianTails

STEPS, CHECKPOINTS = 2100, [513, 700, 1000, 1500, 2100]
BIAS, DEVIATIONS = 0.02, 3.5


@dataclass(frozen=True)
class Midway(sortes.Agent):
    """Thompson sampling some way into a typical run, where skipping pays and regret varies less."""

    means: tuple
    trials: tuple
    prior: float | None = 1.0

    def start(self, problem):
        trials = np.array(self.trials, float)
        totals = trials * self.means
        if self.prior is None:
            return GaussianThompsonState(Gaussian(totals, trials + 1, 1.0), np.zeros(trials.size))
        posterior = Beta(totals + self.prior, trials - totals + self.prior)
        return BetaThompsonState(posterior, np.zeros(trials.size))


CASES = {
    "typical": ((0.5, 0.4, 0.4, 0.3), (4000, 140, 140, 30), {}),
    "near 0": ((0.004, 0.001, 0.0, 0.0), (1e5, 1600, 1000, 1000), {}),
    "near 1": ((0.997, 0.985, 0.985, 0.97), (4e4, 400, 400, 120), {}),
    "Jeffreys prior": ((0.3, 0.0, 0.0, 0.2), (4000, 8, 8, 100), {"prior": 0.5}),
    "many arms": ((0.6, *[0.3] * 19), (3000, *[24] * 19), {}),
    "batches": ((0.5, 0.4, 0.4, 0.3), (4000, 140, 140, 30), {"batch": 70}),
    "Gaussian": ((0.5, 0.2, 0.2, 0.0), (4000, 70, 70, 25), {"prior": None}),
}


def both_ways(case, runs=None):
    """Both regrets since skipping began, from as many runs as it takes to see a 2% bias."""
    means, trials, options = CASES[case]
    agent = Midway(means, trials, options.get("prior", 1.0))
    env = envs.Bernoulli(means) if agent.prior else envs.Gaussian(means)

    def regrets(runs, seed, fast):
        settings = {"batch": options.get("batch", 1), "checkpoints": CHECKPOINTS}
        result = sortes.simulate(env, agent, STEPS, runs, seed, fast_forward=fast, **settings)
        return result.regret[:, 1:] - result.regret[:, :1]

    pilot = regrets(2000, 0, False)[:, -1]
    assert (regrets(50, 0, True)[:, -1] != pilot[:50]).mean() > 0.5, "nothing was skipped"
    runs = runs or math.ceil(2 * (DEVIATIONS * pilot.std() / pilot.mean() / BIAS) ** 2)
    return regrets(runs, 1, True), regrets(runs, 2, False)


def same_distribution(skipped, stepped):
    errors = np.sqrt((skipped.var(axis=0) + stepped.var(axis=0)) / len(stepped))
    means_agree = np.abs(skipped.mean(axis=0) - stepped.mean(axis=0)) < DEVIATIONS * errors
    finals = (regret[:, -1].round(7) for regret in (skipped, stepped))
    return means_agree.all() and stats.ks_2samp(*finals).pvalue > 1e-4


@pytest.mark.parametrize("case", CASES)
def test_regret_has_the_distribution_of_stepping_at_every_checkpoint(case):
    assert same_distribution(*both_ways(case))


@sortes.compiled
class NeverThins(NamedTuple):
    """A planted bug: every proposal from an envelope is kept."""

    posterior: Gaussian

    def posterior_of(self, arm):
        return GaussianTails(self.posterior).posterior_of(arm)

    def deviation(self, posterior):
        return GaussianTails(self.posterior).deviation(posterior)

    def draw(self, posterior, rng):
        return GaussianTails(self.posterior).draw(posterior, rng)

    def envelope(self, posterior, threshold, side):
        return GaussianTails(self.posterior).envelope(posterior, threshold, side)

    def log_ratio(self, posterior, threshold, shift):
        return 0.0


def test_a_planted_bug_is_caught(monkeypatch):
    monkeypatch.setattr(dispatch, "GaussianTails", NeverThins)
    assert not same_distribution(*both_ways("Gaussian", runs=4000))


def test_tied_arms_from_the_start_have_the_pull_counts_of_stepping():
    env = envs.Bernoulli([0.9, 0.9, 0.5])
    skipped, stepped = (
        sortes.simulate(env, "beta-thompson", 5000, 4000, seed, fast_forward=bool(seed)).visits
        for seed in (1, 0)
    )
    for arm in range(3):
        assert stats.ks_2samp(skipped[:, arm], stepped[:, arm]).pvalue > 1e-4


def test_a_trillion_rounds_grow_at_the_lai_robbins_rate():
    env = envs.Gaussian([1.0, 0.0, 0.5])
    result = sortes.simulate(env, "gaussian-thompson", 10**12, 400, checkpoints=[10**9])
    assert (result.visits.sum(axis=1) == 10**12).all()
    slopes = np.diff(result.regret)[:, 0] / math.log(1e3)
    # The slope nears its limit only as 1 - O(1 / ln T), which here is 6%.
    error = DEVIATIONS * slopes.std() / math.sqrt(slopes.size)
    assert 0.94 * env.lai_robbins() - error < slopes.mean() < env.lai_robbins() + error
    noise = (result.realized_regret - result.regret)[:, -1] / 1e6
    assert stats.kstest(noise, "norm").pvalue > 1e-4


TAILS = BetaTails(Beta(np.ones(1), np.ones(1)))
counts = st.floats(0, 12).map(lambda power: 10**power)


@given(counts, counts, st.floats(1.5, 8), st.sampled_from([ABOVE, BELOW]))
def test_a_beta_envelope_covers_the_tail_closely(a, b, deviations, side):
    posterior = ArmPosterior(a, a + b)
    b = posterior.weight - a
    threshold = a / (a + b) + side * deviations * TAILS.deviation(posterior)
    if 0 < threshold < 1:
        tail = (special.betaincc if side == ABOVE else special.betainc)(a, b, threshold)
        mass = TAILS.envelope(posterior, threshold, side)[0]
        assert tail * (1 - 1e-4) <= mass <= (2 * tail + 1e-300 if min(a, b) > 5 else 1)


@given(counts, counts, st.floats(1.5, 8), st.floats(1, 100), st.floats(0, 1))
def test_the_leaders_bound_covers_later_posteriors(a, b, deviations, growth, rise):
    worst, mean = ArmPosterior(a, a + b), a / (a + b)
    threshold = mean - deviations * TAILS.deviation(worst)
    weight = worst.weight * growth
    later = ArmPosterior(weight * mean + rise * b * (growth - 1), weight)
    bound = skip._BOUND_MARGIN * TAILS.envelope(worst, threshold, BELOW)[0]
    assert TAILS.envelope(later, threshold, BELOW)[0] <= bound
