import numpy as np
import pytest
from scipy import stats

from sortes import InputError, Rng, envs


@pytest.mark.parametrize(("sigma", "cap"), [(1, None), (1, 60), (0, 40), (0, 60)])
def test_the_stated_mean_is_that_of_the_rewards(sigma, cap):
    env, rng = envs.Revenue([0.1, 0.6], [5, 50], sigma, cap).start(1), Rng.from_seed(0)
    rewards = np.array([env.step(1, rng) for _ in range(20_000)])
    assert abs(rewards.mean() - env.mean(1)) < 4 * stats.sem(rewards)
    assert stats.binomtest(int((rewards > 0).sum()), rewards.size, 0.6).pvalue > 1e-3
    assert rewards.max() <= (cap or np.inf)
    assert env.best_mean() == env.mean(1)


def test_each_rate_needs_an_amount():
    with pytest.raises(InputError, match="2 rates but 3 amounts"):
        envs.Revenue([0.1, 0.2], [1, 2, 3])
