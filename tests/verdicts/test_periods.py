"""Logs with propensities: the weighted sums, and the verdict that follows from them."""

import numpy as np
import pytest

import sortes
from sortes.online.arms_analysis import propensity_report
from sortes.verdicts import periods, sums
from sortes.verdicts.whole_log import read_log


def drawn(rng, shares, rates):
    """A log of two arms, from each decision's propensity and rate for both."""
    chosen = (rng.random(len(shares)) < shares).astype(int)
    paid = rng.random(len(shares)) < rates[np.arange(len(shares)), chosen]
    return chosen, paid.astype(float), np.where(chosen, shares, 1 - shares)


def report_on(log, **options):
    return propensity_report("AB", *log, rewards="binary", **options)


def test_the_table_stays_small_and_loses_nothing():
    rng = np.random.default_rng(0)
    shares = np.repeat(rng.uniform(0.05, 0.95, 500), 400)
    chosen, rewards, propensities = drawn(rng, shares, np.full((shares.size, 2), 0.1))
    table = read_log(2, chosen, rewards, propensities, None, None, True).periods
    assert table.rows[0] <= 48
    for field, values in (
        (sums.TRIALS, None),
        (sums.W, 1 / propensities),
        (sums.WR, rewards / propensities),
        (sums.WWRR, (rewards / propensities) ** 2),
    ):
        assert table.sums[..., field].sum(axis=0) == pytest.approx(np.bincount(chosen, values))


def test_traffic_that_moves_with_the_base_rate_makes_no_winner():
    shares, base = np.repeat([0.1, 0.9], 20_000), np.repeat([0.02, 0.06], 20_000)
    chosen, rewards, _ = log = drawn(np.random.default_rng(0), shares, np.outer(base, [1, 1]))
    report = report_on(log)
    assert report.winner is None
    assert all(row.low < 0.04 < row.high for row in report.arms)
    assert report["B"].lift_low < 0 < report["B"].lift_high < 0.5
    assert sortes.analyze({"arm": chosen, "reward": rewards}).winner is not None


def by_device(rng, visitors, floor):
    """A is better on desktops and gets them, but B is better over all: 3.62% against 3.03%."""
    desktop = rng.random(visitors) < 0.3
    rates = np.where(desktop[:, None], [0.08, 0.06], [0.009, 0.026])
    return drawn(rng, np.where(desktop, floor, 1 - floor), rates)


def test_arms_are_compared_over_all_the_contexts():
    report = report_on(by_device(np.random.default_rng(0), 400_000, 0.1))
    assert report.winner == "B"
    for row, truth in zip(report.arms, (0.0303, 0.0362), strict=True):
        assert row.low < truth < row.high < 1.3 * row.low


def test_arms_that_never_had_the_same_contexts_are_not_compared():
    report = report_on(by_device(np.random.default_rng(0), 100_000, 1e-9))
    assert report.winner is None
    assert "could have had either" in str(report)


def test_an_arm_that_was_starved_is_judged_by_the_time_before():
    shares = np.repeat([0.5, 1 - 1e-12], [20_000, 200_000])
    rates = np.outer(np.where(shares == 0.5, 1, 0.3), [0.02, 0.04])
    report = report_on(drawn(np.random.default_rng(0), shares, rates))
    assert report.winner == "B"
    assert report["B"].lift_low < 1 < report["B"].lift_high


def test_a_log_that_is_sorted_by_arm_gives_the_same_figures():
    log = drawn(np.random.default_rng(0), np.full(9000, 0.5), np.full((9000, 2), [0.1, 0.15]))
    order = np.argsort(log[0], kind="stable")
    table = dict(zip(("arm", "reward", "propensity"), (c[order] for c in log), strict=True))
    found = sortes.analyze(table).arms[1]
    assert found[1:] == pytest.approx(report_on(log)["B"][1:], rel=0.01, abs=1e-4)


def test_an_arm_that_suddenly_loses_its_traffic_keeps_its_precision():
    """One decision at a propensity far below the predicted one would outweigh all the others."""
    rng, shares = np.random.default_rng(0), np.repeat([0.5, 0.99], [200, 400])
    rates = np.full((shares.size, 2), [0.1, 0.7])
    assert np.mean([report_on(drawn(rng, shares, rates)).winner == "B" for _ in range(60)]) > 0.95


@pytest.mark.parametrize("limit", [256, 2])
def test_arms_meet_only_where_both_were_eligible(limit, monkeypatch):
    """B is only for members, who buy far more whichever arm they get."""
    monkeypatch.setattr(periods, "MAX_STRATA", limit)
    rng = np.random.default_rng(0)
    member = np.append(False, rng.random(40_000) < 0.3)
    log = drawn(rng, 0.5 * member, np.where(member[:, None], [0.2, 0.15], 0.01))
    report = report_on(log, eligible=(member.astype(int), np.array([[True, False], [True, True]])))
    assert report.winner == "A"
    assert report["B"].lift_low < -0.25 < report["B"].lift_high
    assert report["B"].low < 0.15 < report["B"].high


def test_the_overflow_holds_each_pairs_shared_visitors():
    rng = np.random.default_rng(0)
    eligible = (rng.random((4000, 12)) < 0.6) | (np.arange(12) == 0)
    chosen, rewards = (eligible * rng.random(eligible.shape)).argmax(axis=1), rng.random(4000)
    propensities = 1 / eligible.sum(axis=1)
    sets, first, codes = np.unique(eligible, axis=0, return_index=True, return_inverse=True)
    table = read_log(12, chosen, rewards, propensities, (codes, sets), None, True).periods
    mixed = first[codes] > np.sort(first)[periods.MAX_STRATA - 2]
    expected = (eligible.T * mixed * rewards / propensities) @ np.eye(12)[chosen]
    assert mixed.sum() > 2000
    assert table.overflow.sums[..., sums.WR] == pytest.approx(expected)
