import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from sortes.core.jit import kernel
from sortes.verdicts.log_sums import LogSums, pending


@kernel
def play(log_sums, times, rewards, delays, now, window):
    for time in times:
        log_sums.add_decisions(log_sums.periods.open_period(0), 0, 1.0, time, window, 1)
    for i in range(times.size):
        if times[i] + delays[i] <= now:
            log_sums.add_rewards(i + 1, 0, 0, 1.0, rewards[i], delays[i], 1)


def sums_of(times, rewards, delays, now, window):
    log_sums = LogSums.create(1, 1)
    log_sums.periods.propensities.eligible[:] = True
    play(log_sums, times, rewards, delays, now, window)
    return log_sums


@pytest.mark.parametrize("zeros", [np.inf, 0.0, 300.0], ids=["unsent", "at once", "after a while"])
def test_the_payments_to_come_are_predicted(zeros):
    rng, times = np.random.default_rng(0), np.linspace(0, 1000, 100_000)
    paid = rng.random(times.size) < 0.2
    delays = np.where(paid, stats.lognorm(0.7, scale=50).rvs(times.size, rng), zeros)
    log_sums = sums_of(times, paid.astype(float), delays, 1000.0, 600.0)
    found, silent = (
        pending(log_sums, 1000.0, 600.0),
        log_sums.periods.sums[: log_sums.periods.rows[0], :, 0],
    )
    to_come = np.sum(paid & (times + delays > 1000))
    assert (found.likely * silent).sum() == pytest.approx(to_come, abs=4 * np.sqrt(to_come))
    assert to_come - 2 * np.sqrt(to_come) < (found.most * silent).sum() < 1.3 * to_come


@settings(max_examples=25, deadline=None)
@given(st.floats(1e-3, 3e7), st.floats(1, 1.05), st.integers(0, 99))
def test_cohorts_stay_few_and_lose_nothing(window, growth, seed):
    """Gaps that shrink geometrically leave the most rows that cannot be merged."""
    gaps = np.random.default_rng(seed).uniform(1, 2, 1200) * growth ** np.arange(1200)[::-1]
    times = np.cumsum(1e-3 * gaps.clip(0, 1e9))
    cohorts = sums_of(times, 0 * times, times + np.inf, times[-1], window).cohorts
    assert cohorts.trials[: cohorts.rows[0]].sum() == cohorts.lasts[cohorts.rows[0] - 1] == 1200
