"""The test on a pair of arms, and the intervals that go with it."""

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes.online.arms_analysis import summary_report
from sortes.verdicts import pairs
from sortes.verdicts.intervals import lifts, mean_interval
from sortes.verdicts.pairs import Sample, beats


def counted(successes, trials):
    rate = successes / trials
    return Sample(trials + 0 * rate, rate, rate * (1 - rate), 0 * rate, 0 * rate + 1)


def either_wins(a, b, anytime):
    return beats(a, b, anytime=anytime) | beats(b, a, anytime=anytime)


@pytest.mark.parametrize("trials", [(10, 10), (30, 30), (1000, 1000), (20, 2000), (100, 50_000)])
def test_one_look_names_a_winner_between_equal_rates_in_at_most_5_percent(trials):
    """Exactly, by summing over all the outcomes."""
    sizes = []
    for rate in (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.9):
        a, b = (
            np.arange(*stats.binom.interval(1 - 1e-9, n, rate) + np.array([0, 1])) for n in trials
        )
        weights = np.outer(stats.binom.pmf(a, trials[0], rate), stats.binom.pmf(b, trials[1], rate))
        named = either_wins(counted(a[:, None], trials[0]), counted(b, trials[1]), False)
        sizes.append((weights * named).sum())
    assert 0.02 < max(sizes) <= 0.05


@pytest.mark.parametrize("share", [0.5, 0.05])
def test_endless_looks_name_one_in_at_most_5_percent(share):
    rng, runs = np.random.default_rng(0), 2000
    visitors = np.diff(np.geomspace(20, 1e7, 250).astype(int), prepend=0)
    a, b = (
        counted(rng.binomial(n, 0.02, (runs, n.size)).cumsum(axis=1), n.cumsum())
        for n in (np.ceil(visitors * part).astype(int) for part in (share, 1 - share))
    )
    assert 0.01 < either_wins(a, b, True).any(axis=1).mean() < 0.05
    # The rule for one look, used at every look, is the bug that this test is for.
    assert either_wins(a, b, False).any(axis=1).mean() > 0.3


@pytest.mark.parametrize("rewards", ["unit", "real"])
def test_a_few_zeros_do_not_lose_to_a_steady_small_reward(rewards):
    bandit = sortes.Bandit(["steady", "rare"], rewards)
    bandit.update_many(["steady"] * 100 + ["rare"] * 7, [0.1] * 100 + [0] * 7)
    report = bandit.report()
    assert report.winner is None
    assert report["steady"].p_best < 0.95
    assert report["rare"].high > 0.2
    bandit.update_many(["rare"] * 300, [0] * 300)
    assert bandit.report().winner == "steady"


def test_zeros_lose_only_once_a_mean_as_high_would_seldom_give_them():
    def winner(zeros):
        return summary_report("AB", [100, zeros], [0.1, 0], 0, rewards="unit").winner

    fewest = next(zeros for zeros in range(1, 100) if winner(zeros))
    assert 0.005 < 0.9**fewest <= 0.025


def test_a_rates_interval_is_wilsons():
    found = mean_interval(counted(np.array([30]), 400), stats.norm.ppf(0.975) ** 2, 0.95)
    expected = stats.binomtest(30, 400).proportion_ci(method="wilson")
    assert np.ravel(found) == pytest.approx(expected)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("paid", [0.02, 1])
def test_a_lifts_interval_holds_for_heavy_tails_of_either_sign(sign, paid):
    rng, runs, trials = np.random.default_rng(1), 400, int(60 / paid)
    rewards = rng.lognormal(0, 1.5, (2, runs, trials)) * (rng.random((2, runs, trials)) < paid)
    rewards *= sign * np.array([1.3, 1])[:, None, None]
    seen = rewards.min(axis=(0, 2)), rewards.max(axis=(0, 2))
    arm, control = (
        pairs.real_sample(np.full(runs, trials), x.mean(axis=1), x.var(axis=1), *seen)
        for x in rewards
    )
    _, lows, highs = lifts(arm, control, 0.95, anytime=False)
    assert np.mean((lows < sign * 0.3) & (sign * 0.3 < highs)) > 0.95 - 2 * np.sqrt(0.05 / runs)
