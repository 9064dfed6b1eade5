import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sortes
from sortes.online.arms_analysis import summary_report, summary_reports
from sortes.online.arms_report import with_floor


def binary_report(arms, trials, successes, **options):
    rates = np.divide(successes, np.maximum(trials, 1))
    return summary_report(arms, trials, rates, 0, rewards="binary", **options)


def real_report(arms, *sums, **options):
    return summary_report(arms, *sums, rewards="real", **options)


def test_the_fields_of_an_arm():
    report = binary_report("AB", [2539, 2629], [49, 68], prior=(1, 1))
    posterior, (a, b) = stats.beta(50, 2491), report.to_dict()["arms"]
    assert [a["mean"], a["low"], a["high"]] == pytest.approx(
        [posterior.mean(), *posterior.interval(0.95)]
    )
    assert (a["arm"], a["trials"], a["successes"], a["split"]) == ("A", 2539, 49, a["p_best"])
    assert (a["lift"], b["lift"]) == (0, pytest.approx(68 / 2629 / (49 / 2539) - 1))
    oracle = stats.contingency.relative_risk(68, 2629, 49, 2539).confidence_interval()
    assert [b["lift_low"] + 1, b["lift_high"] + 1] == pytest.approx(oracle, rel=0.01)
    assert report.to_frame()["successes"].to_list() == [49, 68]


@pytest.mark.parametrize(
    ("trials", "successes", "winner", "words"),
    [
        ([50_000, 50_000], [50, 100], "B", "stop and ship B, which is 43% to 181% better than A"),
        ([50_000, 50_000], [100, 50], "A", "stop and ship A, which beats every other arm"),
        ([1000, 1000], [20, 25], None, "B leads, but keep going, for about"),
        ([10**6, 10**6], [10**5, 10**5], None, "stop, since no arm can be more than 0.83% better"),
        ([0, 0], [0, 0], None, "no trials"),
        ([50_000, 0], [50, 0], None, "A leads, but keep going, as B is barely tried"),
        ([50_000, 20], [50, 0], None, "B is barely tried"),
        ([50_000, 1], [50, 1], None, "B is barely tried"),
        ([100], [50], None, "only arm"),
    ],
)
def test_the_verdict(trials, successes, winner, words):
    report = binary_report("AB"[: len(trials)], trials, successes)
    assert report.winner == winner
    assert words in report.verdict


@pytest.mark.parametrize(
    ("trials", "successes", "anytime"),
    [([10_000, 10_000, 2], [200, 300, 0], True), ([3000, 3], [150, 0], False)],
)
def test_a_new_arm_does_not_lead_but_must_be_beaten(trials, successes, anytime):
    report = binary_report("ABC"[: len(trials)], trials, successes, anytime=anytime)
    assert [row.barely_tried for row in report.arms] == [n < 10 for n in trials]
    assert (report.leader, report.winner) == (report.arms[-2], None)
    assert 0.1 < report.arms[-1].p_best < 0.3
    assert "* Barely tried" in str(report)


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("successes", [0, 1])
def test_a_tables_stray_arm_changes_nothing_for_the_others(minimize, successes):
    trials, rates = [2, 10_000, 10_000] * 2, np.array([successes / 2, 0.02, 0.03, 0, 0.02, 0.0205])
    reports = summary_reports(
        "XABXAB", trials, rates, 0, rewards="binary", starts=[0, 3], control="A", minimize=minimize
    )
    for report, b in zip(reports, (300, 205), strict=True):
        clean = binary_report("AB", trials[1:3], [200, b], minimize=minimize)
        assert (report.winner, report.advice) == (clean.winner, clean.advice)
        assert report.verdict.endswith("X is left out, with too few trials to compare.")
        splits = [0, *(row.split for row in clean.arms)]
        assert [row.split for row in report.arms] == pytest.approx(splits, abs=1e-3)


def test_an_arm_is_no_stray_if_it_is_untried_or_beats_the_rest():
    untried = binary_report("ABC", [10_000, 10_000, 0], [200, 300, 0])
    assert (untried.winner, untried["C"].split > 0.1) == (None, True)
    assert binary_report("ABC", [10_000, 10_000, 9], [200, 300, 9]).winner == "C"


def test_the_default_prior_does_not_hold_down_an_arm_far_above_the_rest():
    row = binary_report(range(21), [10**5] * 20 + [100], [100] * 20 + [50]).arms[-1]
    assert row.mean == pytest.approx(0.5, abs=0.01)


def test_minimizing_a_rate_is_maximizing_its_complement():
    less = binary_report("AB", [5000, 5000], [100, 150], minimize=True, control="B")
    more = binary_report("AB", [5000, 5000], [4900, 4850])
    assert less.winner == more.winner == "A"
    assert less["A"][5:7] == pytest.approx(more["A"][5:7])
    assert less["A"].lift == pytest.approx(-1 / 3)
    assert "lower than B" in less.verdict


def test_real_rewards_in_other_units():
    means, sum_sq_dev = np.array([2000, 2500, 3000]), np.array([4e7, 5e7, 6e7])
    whole = real_report("ABC", [20] * 3, means, sum_sq_dev)["B"]
    thousands = real_report("ABC", [20] * 3, means / 1e3, sum_sq_dev / 1e6)["B"]
    assert (thousands.p_best, thousands.lift_low) == pytest.approx((whole.p_best, whole.lift_low))
    assert thousands.expected_loss == pytest.approx(whole.expected_loss / 1e3)


def test_no_real_rewards_yet_means_no_made_up_figures():
    report = real_report("AB", [0, 0], [0, 0], [0, 0])
    row = json.loads(json.dumps(report.to_dict(), allow_nan=False))["arms"][1]
    assert (row["mean"], row["lift"], row["split"]) == (None, None, pytest.approx(0.5))
    assert "no trials" in str(report)
    assert not report.plot().axes[0].lines


def test_rates_are_percentages_with_enough_digits():
    assert "9.9981% to 10.0019%" in str(binary_report("AB", [1e9, 1e9], [1e8, 1e8]))


def test_many_experiments_equal_single_ones():
    trials, successes, options = (
        [900, 900, 50, 50, 50],
        [10, 90, 5, 6, 7],
        {"floor": 0.1, "control": "C"},
    )
    first, second = summary_reports(
        "ABABC", trials, np.divide(successes, trials), 0, rewards="binary", starts=[0, 2], **options
    )
    assert (first.winner, first.control) == ("B", "A")
    assert [row.split for row in first.arms] == pytest.approx([0.1, 0.9])
    alone = binary_report("ABC", trials[2:], successes[2:], **options)
    assert str(second) == str(alone)
    assert second.posteriors.alphas == pytest.approx(alone.posteriors.alphas)


counts = st.integers(0, 10**9).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, n)))


@given(st.lists(counts, min_size=2, max_size=2), st.booleans())
def test_any_counts_give_a_report_that_agrees_with_itself(arms, anytime):
    report = binary_report("AB", *zip(*arms, strict=True), anytime=anytime)
    json.dumps([report.to_dict(), str(report)], allow_nan=False)
    row = report["B"]
    assert 0 <= row.low <= row.high <= 1
    assert (row.lift_low > 0, row.lift_high < 0) == (report.winner == "B", report.winner == "A")
    assert not (row.lift < row.lift_low or row.lift > row.lift_high or row.lift_low < -1)


def test_the_floor():
    assert with_floor([1, 0, 0], 0.05) == pytest.approx([0.9, 0.05, 0.05])
    assert with_floor([6, 3, 1], 0.05) == pytest.approx([0.6, 0.3, 0.1])
    assert with_floor([90, 10, 0], 0.1) == pytest.approx([0.8, 0.1, 0.1])
    with pytest.raises(sortes.InputError, match=r"at most 0\.3333"):
        with_floor([1, 0, 0], 0.4)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9).filter(any), st.floats(0, 1))
def test_floored_shares_sum_to_one_and_keep_their_order(weights, fullness):
    floor = fullness / len(weights)
    shares = with_floor(weights, floor)
    assert shares.sum() == pytest.approx(1)
    assert shares.min() >= floor
    assert (np.diff(shares[np.argsort(weights)]) >= 0).all()


def test_the_plot_shows_the_likeliest_arms_and_keeps_names_as_text(tmp_path):
    names = [f"$\\bad{i}$" for i in range(12)]
    figure = binary_report(names, [100] * 12, range(12)).plot(tmp_path / "arms.png")
    labels = [line.get_label() for line in figure.axes[0].lines]
    assert len(labels) == 8
    assert "bad11" in labels[-1]
    assert (tmp_path / "arms.png").stat().st_size > 10_000
