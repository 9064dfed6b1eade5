import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, special, stats

import sortes
from sortes import InputError
from sortes.logs.analyze.aggregate import read_counts

EXAMPLES = Path(__file__).parents[3] / "examples"
COUNTS = {"arm": list("ABCD"), "trials": [2539, 2629, 2661, 2551], "clicks": [49, 68, 63, 39]}
# The base rate halves on day 2, while traffic moves to the better arm.
SHIFTED = {
    "day": [1, 1, 2, 2],
    "arm": ["A", "B", "A", "B"],
    "trials": [5000, 5000, 1000, 19000],
    "successes": [500, 600, 50, 1140],
}


def column(report, name):
    return [row[name] for row in report.to_dict()["arms"]]


def as_events(counts, successes):
    rows = pl.DataFrame(counts).with_columns(trial=pl.int_ranges("trials")).explode("trial")
    rows = rows.with_columns(converted=pl.col("trial") < pl.col(successes))
    return rows.drop("trials", "trial", successes)


def test_reference_values():
    report = sortes.analyze(COUNTS, prior=(1, 1))
    assert column(report, "p_best") == pytest.approx([0.0279, 0.6774, 0.2938, 0.0008], abs=1e-4)
    losses = [0.007427, 0.000879, 0.003071, 0.011436]
    assert column(report, "expected_loss") == pytest.approx(losses, abs=1e-6)
    assert report["A"][3:5] == pytest.approx(stats.beta(50, 2491).interval(0.95))
    assert report.winner is None


def test_events_give_what_their_counts_give(tmp_path):
    as_events(COUNTS, "clicks").write_csv(tmp_path / "events.csv")
    assert sortes.analyze(tmp_path / "events.csv").to_dict() == sortes.analyze(COUNTS).to_dict()


def test_floor_and_prior():
    assert min(column(sortes.analyze(COUNTS, floor=0.1), "split")) == pytest.approx(0.1)
    assert sortes.analyze(COUNTS, prior=(20, 980))["A"].mean == pytest.approx(69 / 3539)


@pytest.mark.parametrize("digits", [0, 3, 6])
def test_real_rewards_get_students_interval_in_any_form(tmp_path, digits):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"arm": ["A", "B"] * 200, "revenue": rng.normal(1e4, 50, 400).round(digits)}
    )
    frame.to_csv(tmp_path / "revenue.csv", index=False)
    summary = frame.groupby("arm")["revenue"].agg(["count", "mean", "std"])
    expected = stats.ttest_1samp(frame["revenue"][::2], 0).confidence_interval()
    for table in (frame, tmp_path / "revenue.csv", summary):
        # The allowance for a rare large reward widens it a little.
        low, high = sortes.analyze(table)["A"][3:5]
        assert (low, high) == pytest.approx(tuple(expected), abs=0.03 * (high - low))
    assert sortes.analyze(tmp_path / "revenue.csv").arms[0][2:5] == pytest.approx(
        sortes.analyze(frame).arms[0][2:5], rel=1e-10
    )


def test_by_gives_what_each_experiment_gives_alone():
    path = EXAMPLES / "headline_counts.csv"
    reports = sortes.analyze(path, by="test_id")
    assert list(reports) == ["spring", "summer"]
    for name, report in reports.items():
        assert report.to_dict() == sortes.analyze(path, where={"test_id": name}).to_dict()
    assert read_counts(path, where=["test_id=summer"]).arms == ["question", "number"]


@pytest.mark.parametrize("read", [sortes.analyze, read_counts])
def test_experiments_are_never_pooled_silently(read):
    twice = {name: values * 2 for name, values in COUNTS.items()}
    with pytest.raises(InputError, match=r"2 experiments.*where=\{'test_id': 1\}"):
        read(twice | {"test_id": [1] * 4 + [2] * 4})
    with pytest.raises(InputError, match=r"row 4: the arm 'A' was already counted.*campaign"):
        read(twice | {"campaign": [1] * 4 + [2] * 4})
    assert sortes.analyze(twice | {"test_id": range(8)}, pool=True)["A"].trials == 2 * 2539


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            COUNTS | {"clicks": [1, 2, 3000, 4]},
            {},
            "row 2: clicks must be at most trials, not 3000",
        ),
        (COUNTS | {"clicks": [0.1, 2, 3, 4]}, {}, "row 0: clicks must be a whole number .*not 0.1"),
        (COUNTS | {"trials": [-1, 2, 3, 4]}, {}, "row 0: trials must be at least 0"),
        (COUNTS | {"conversions": [1, 2, 3, 4]}, {}, "say which with successes="),
        ({"arm": ["A", "B"], "shown": [90, 80], "clicks": [9, 4]}, {}, "looks like totals"),
        (COUNTS | {"revenue": [5.5, 6, 7, 8]}, {"reward": "revenue"}, "holds totals"),
        ({"arm": ["A", "B"], "visits": [3, 5], "converted": [0, 1]}, {}, "reward='converted'"),
        (COUNTS, {"trials": "trials", "successes": "trials"}, "cannot be both"),
        (COUNTS, {"floor": 0.3}, "more than all the traffic"),
        (COUNTS, {"prior": (1, 2, 3)}, "two numbers"),
        (42, {}, "a table is a path"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(InputError, match=message):
        sortes.analyze(table, **options)


def test_a_moving_base_rate_does_not_crown_the_wrong_arm():
    assert sortes.analyze(SHIFTED, pool=True).winner == "A"
    report = sortes.analyze(SHIFTED)
    assert report.winner == "B"
    assert column(report, "trials") == [6000, 24000]
    assert "within periods" in str(report)


@pytest.mark.parametrize("scale", [None, 37.5, -37.5])
def test_timestamps_serve_as_periods_for_any_rewards(scale):
    events = as_events(SHIFTED, "successes").sample(fraction=1, shuffle=True, seed=0).sort("day")
    seconds = np.random.default_rng(0).integers(86400, size=events.height)
    times = pl.from_epoch(1_770_000_000 + 86400 * pl.col("day") + seconds)
    reward = pl.col("converted") * scale if scale else pl.col("converted")
    for stamps in (times, times.cast(pl.String), times.dt.epoch("ms")):
        report = sortes.analyze(events.select("arm", time=stamps, reward=reward))
        assert report.winner == ("A" if scale and scale < 0 else "B")


def test_adjusted_chances_match_a_logistic_regression():
    table = SHIFTED | {"successes": [500, 540, 50, 1000]}
    design = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1]])
    trials, wins = np.array(table["trials"]), np.array(table["successes"])
    fit = optimize.root(
        lambda b: design.T @ (wins - trials * special.expit(design @ b)), [-2, 0, 0]
    )
    rates = special.expit(design @ fit.x)
    covariance = np.linalg.inv(design.T * (trials * rates * (1 - rates)) @ design)
    expected = stats.norm.cdf(fit.x[1] / np.sqrt(covariance[1, 1]))
    assert sortes.analyze(table)["B"].p_best == pytest.approx(expected, abs=0.01)


def test_arms_that_share_no_period_have_no_winner():
    table = {"day": [1, 2], "arm": ["A", "B"], "trials": [9000, 9000], "successes": [900, 450]}
    assert sortes.analyze(table).winner is None


def test_a_steady_split_keeps_the_plain_figures():
    steady = SHIFTED | {"trials": [5000, 5000, 9000, 9000]}
    assert sortes.analyze(steady).to_dict() == sortes.analyze(steady, pool=True).to_dict()


def test_equal_arms_are_seldom_crowned_under_drift():
    tests, trials = 400, np.array([5000, 5000, 1000, 9000])
    wins = np.random.default_rng(1).binomial(trials, [0.1, 0.1, 0.085, 0.085], (tests, 4))
    table = {name: SHIFTED[name] * tests for name in ("day", "arm")}
    table |= {"test": np.arange(tests).repeat(4), "n": np.tile(trials, tests), "wins": wins.ravel()}
    crowned = np.mean(
        [report.winner == "A" for report in sortes.analyze(table, by="test").values()]
    )
    assert crowned < 0.05 + 3 * np.sqrt(0.05 * 0.95 / tests)


def test_decisions_still_waiting_are_left_out_with_a_note():
    log = {"arm": list("AABB"), "reward": [1, None, 0, 1], "status": ["rewarded"] * 4}
    with pytest.raises(InputError, match="row 1"):
        sortes.analyze(log)
    log["status"][1] = "waiting"
    report = sortes.analyze(log)
    assert column(report, "trials") == [1, 2]
    assert "waiting for a reward: 1" in str(report)


def test_command(cli, tmp_path):
    path, plot = EXAMPLES / "headline_counts.csv", tmp_path / "arms.png"
    done = cli("analyze", path, "--where", "test_id=spring", "--json", "--plot", plot)
    assert json.loads(done.out)["arms"][1]["p_best"] > 0.95
    assert "'impressions' as trials" in done.err
    assert plot.stat().st_size > 0
    many = json.loads(cli("analyze", path, "--by", "test_id", "--json").out)["experiments"]
    assert [len(experiment["arms"]) for experiment in many] == [3, 2]
    assert cli("analyze", path).code == 2


def test_from_a_spreadsheet_to_tomorrows_split(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["spreadsheet_to_split.py"])
    runpy.run_path(str(EXAMPLES / "spreadsheet_to_split.py"))
    assert "send 90% of visitors to Free shipping" in capsys.readouterr().out
    pooled = sortes.analyze(EXAMPLES / "banner_export.csv", pool=True)
    assert max(pooled.arms, key=lambda row: row.p_best).arm == "Current"


@pytest.mark.parametrize(
    "spelling", ["%m/%d/%Y %H:%M", "%d.%m.%y %H:%M:%S", "%-m/%-d/%Y %-I:%M %p", "%H:%M %b %d, %Y"]
)
def test_shuffled_times_of_any_spelling_give_what_iso_times_do(spelling):
    events = as_events(SHIFTED, "successes").sample(fraction=1, shuffle=True, seed=0)
    minutes = np.random.default_rng(0).integers(14_400, size=len(events)) + 14_400 * events["day"]
    times = (60_000 * (minutes + 28_480_000)).cast(pl.Datetime("ms"))
    iso, spelled = (
        sortes.analyze(events.drop("day").with_columns(timestamp=times.dt.strftime(form)))
        for form in ("%F %T", spelling)
    )
    assert spelled.winner == "B"
    assert column(spelled, "mean") == pytest.approx(column(iso, "mean"))


def test_a_time_that_may_be_a_duration_is_not_silently_a_period():
    events = as_events({"arm": ["A", "B"], "trials": [9000] * 2, "won": [900, 1100]}, "won")
    seconds = np.random.default_rng(0).integers(10, size=len(events)) + 20 * np.array(
        events["converted"]
    )
    events = events.with_columns(time=seconds)
    with pytest.raises(InputError, match="if not, say pool=True"):
        sortes.analyze(events)
    assert sortes.analyze(events, pool=True).winner == "B"


@pytest.mark.parametrize(("reward", "count"), [("converted", "count"), ("conversions", "users")])
def test_a_table_of_frequencies_needs_and_takes_its_count(reward, count):
    table = {"arm": list("AABB"), reward: [1, 0, 1, 0], count: [49, 2490, 68, 2561]}
    for options in ({}, {"reward": reward}):
        with pytest.raises(InputError, match=f"count='{count}'"):
            sortes.analyze(table, **options)
    report = sortes.analyze(table, count=count, prior=(1, 1))
    assert column(report, "mean") == pytest.approx([50 / 2541, 69 / 2631])


def test_counted_real_rewards_give_what_their_events_do():
    table = pl.DataFrame({"arm": list("AABB"), "reward": [1.5, 4, 2, 5], "n": [3, 4, 5, 6]})
    events = table.select(pl.col("arm", "reward").repeat_by("n").explode())
    assert str(sortes.analyze(table, count="n")) == str(sortes.analyze(events))


@pytest.mark.parametrize("name", ["conversions %", "Conversions (%)", "clicks [thousands]"])
def test_a_percentage_is_not_a_count(name):
    with pytest.raises(InputError, match="no column of successes"):
        sortes.analyze({"arm": ["A", "B"], "users": [1000, 2000], name: [5, 7]})


def test_totals_are_no_arm():
    means = {"arm": ["A", "B", "Total"], "n": [10, 10, 20], "mean": [5, 6, 5.5], "sd": [2, 2, 2]}
    assert column(sortes.analyze(means), "arm") == ["A", "B"]
    pivot = {
        "test": ["x", "x", "x Total", "y", "y", "y Total", "Grand Total"],
        "arm": ["A", "B", "", "A", "B", "", ""],
        "users": [10, 20, 30, 30, 40, 70, 100],
        "clicks": [1, 2, 3, 3, 4, 7, 10],
    }
    assert list(sortes.analyze(pivot, by="test")) == ["x", "y"]
    with pytest.raises(InputError, match="row 2: this looks like a total"):
        sortes.analyze({"arm": means["arm"], "users": [500, 500, 990], "clicks": [50, 70, 119]})


def test_an_arm_called_all_is_not_the_total_of_events():
    events = {"arm": ["all"] * 3 + ["some"] * 9, "reward": [1, 1, 0] + [1, 1] + [0] * 7}
    assert column(sortes.analyze(events), "trials") == [3, 9]


def test_an_exports_event_date_is_its_period():
    assert sortes.analyze(pl.DataFrame(SHIFTED).rename({"day": "Event Date"})).winner == "B"


def test_running_totals_are_not_added_up_unasked():
    days = np.repeat(np.arange(1, 8), 2)
    table = {"day": days, "arm": ["A", "B"] * 7, "users": 1000 * days, "clicks": 50 * days}
    with pytest.raises(InputError, match="running totals"):
        sortes.analyze(table)
    assert column(sortes.analyze(table, period="day"), "trials") == [28_000, 28_000]


def test_many_periods_that_cannot_be_sorted_are_not_merged_unasked():
    times = [f"01-MAR-24 09.{minute:02}.00 AM" for minute in range(60)]
    table = {"timestamp": times, "arm": ["A", "B"] * 30, "reward": [1, 0, 0] * 20}
    with pytest.raises(InputError, match="cannot be sorted"):
        sortes.analyze(table)
    assert column(sortes.analyze(table, period="timestamp"), "trials") == [30, 30]
