import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sortes
from sortes.online.arms_report import arms_reports, binary_report, real_report, with_floor
from sortes.posteriors.summaries import BetaPosteriors


def test_the_fields_of_an_arm():
    report = binary_report("AB", [2539, 2629], [49, 68], extra={"decisions": 3}).to_dict()
    law, row = stats.beta(50, 2491), report["arms"][0]
    assert list(row) == ["arm", "trials", "mean", "low", "high", "p_best", "expected_loss", "split"]
    assert [row["mean"], row["low"], row["high"]] == pytest.approx(
        [law.mean(), *law.interval(0.95)]
    )
    assert (row["arm"], row["trials"], row["split"]) == ("A", 2539, row["p_best"])
    assert report["decisions"] == 3


@pytest.mark.parametrize(
    ("trials", "successes", "winner", "words"),
    [
        ([50_000, 50_000], [50, 100], "B", "B is the winner"),
        ([1000, 1000], [20, 25], None, "No winner yet: B has the highest chance"),
        ([0, 0], [0, 0], None, "no trials"),
        ([50_000, 0], [50, 0], None, "so few trials"),
        ([50_000, 20], [50, 0], None, "so few trials"),
        ([50_000, 1], [50, 1], None, "so few trials"),
        ([100], [50], None, "only arm"),
    ],
)
def test_the_verdict(trials, successes, winner, words):
    report = binary_report("AB"[: len(trials)], trials, successes)
    assert report.winner == winner
    assert words in str(report)


def test_real_rewards_in_other_units():
    means, squares = np.array([2000, 2500, 3000]), np.array([4e7, 5e7, 6e7])
    whole = real_report("ABC", [20] * 3, means, squares)
    thousands = real_report("ABC", [20] * 3, means / 1e3, squares / 1e6)
    assert thousands["B"].p_best == pytest.approx(whole["B"].p_best)
    assert thousands["B"].expected_loss == pytest.approx(whole["B"].expected_loss / 1e3)


def test_no_real_rewards_yet_means_no_made_up_figures():
    report = real_report("AB", [0, 0], [0, 0], [0, 0])
    row = json.loads(json.dumps(report.to_dict(), allow_nan=False))["arms"][0]
    assert (row["mean"], row["high"], row["split"]) == (None, None, pytest.approx(0.5))
    assert "no trials" in str(report)
    assert not report.plot().axes[0].lines


def test_close_intervals_are_printed_with_enough_digits():
    assert "0.0999814 to 0.100019" in str(binary_report("AB", [1e9, 1e9], [1e8, 1e8]))


def test_many_experiments_equal_single_ones():
    trials, successes = [900, 900, 50, 50, 50], [10, 90, 5, 6, 7]
    beliefs = BetaPosteriors.from_counts(trials, successes)
    first, second = arms_reports("ABABC", trials, beliefs, [0, 2], floor=0.1)
    assert (first.winner, [row.split for row in first.arms]) == ("B", pytest.approx([0.1, 0.9]))
    assert second.to_dict() == binary_report("ABC", trials[2:], successes[2:], floor=0.1).to_dict()
    assert second.beliefs.alphas.tolist() == [6, 7, 8]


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
