import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortes.posteriors.arm_stats import ArmStats, pool


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-100, 100)), min_size=1, max_size=30))
def test_recording_and_pooling_give_the_sums_of_the_rewards(events):
    stats = ArmStats.create(4)
    for arm, reward in events:
        stats.record(arm, reward)
    pooled = pool(stats, np.array([0, 1, 0, 1]))
    for group in range(2):
        rewards = np.array([reward for arm, reward in events if arm % 2 == group])
        sum_sq_dev = rewards.size * rewards.var() if rewards.size else 0
        expected = rewards.size, rewards.sum(), sum_sq_dev
        assert [sums[group] for sums in pooled[:3]] == pytest.approx(expected, abs=1e-8)
