import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import envs


@pytest.mark.parametrize(
    ("env", "oracle"),
    [
        (envs.Pareto([0, 3], shape=1.5), stats.pareto(1.5, scale=1)),
        (envs.StudentT([0, -2], df=1.5, scale=3), stats.t(1.5, -2, 3)),
    ],
)
def test_heavy_tailed_rewards_have_their_distribution_and_mean(env, oracle):
    arms, rng = env.start(1), sortes.Rng.from_seed(0)
    assert arms.mean(1) == pytest.approx(oracle.mean())
    assert stats.kstest([arms.step(1, rng) for _ in range(5000)], oracle.cdf).pvalue > 1e-3


def test_poisson_arms_pay_counts_and_have_their_lower_bound():
    env, rng, counts = envs.Poisson([0, 2, 3]), sortes.Rng.from_seed(0), np.arange(60)
    rewards = [env.start(1).step(1, rng) for _ in range(3000)]
    expected = 3000 * np.append(stats.poisson(2).pmf(range(6)), stats.poisson(2).sf(5))
    assert stats.chisquare(np.bincount(np.int64(rewards).clip(0, 6)), expected).pvalue > 1e-3
    divergence = stats.entropy(stats.poisson(2).pmf(counts), stats.poisson(3).pmf(counts))
    assert env.lai_robbins() == pytest.approx(3 / 3 + 1 / divergence)
