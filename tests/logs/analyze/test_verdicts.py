"""Who counts as one trial, which way is better, and what the lifts are measured from."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import sortes
from sortes import InputError


def trials(report):
    return [row["trials"] for row in report["arms"]]


def sessions(rng, users, rows_per_user, order_value=(1, 1)):
    """A row for each session. Users differ a lot in how often they buy."""
    arm = np.arange(2 * users) % 2
    user = np.repeat(np.arange(arm.size), 1 + rng.poisson(np.take(rows_per_user, arm) - 1))
    bought = rng.random(user.size) < rng.beta(0.5, 2, arm.size)[user]
    revenue = bought * np.take(order_value, arm[user]) * rng.gamma(4, 5, user.size)
    frame = pl.DataFrame({"user_id": user, "variant": np.array(["A", "B"])[arm[user]]})
    return frame.with_columns(revenue=revenue).sample(fraction=1, shuffle=True, seed=0)


def test_a_users_rows_are_one_trial(sortes_json):
    report = sortes_json("analyze repeated_users.csv")
    assert (trials(report), report["winner"]) == ([20, 20], None)
    assert trials(sortes_json("analyze repeated_users.csv --unit none")) == [100, 100]


def test_a_user_in_both_arms_is_left_out(sortes_json):
    report = sortes_json("analyze user_in_both_arms.csv")
    assert trials(report) == [1, 1]
    assert "more than one arm: 1 of 'user_id'" in " ".join(report["notes"])


@pytest.mark.parametrize("pool", ["", "--pool"])
def test_a_ratio_is_by_the_delta_method(sortes_json, pool):
    report, (ratios, variances) = sortes_json(f"analyze per_user_counts.csv {pool}"), ([], [])
    for _, users in pl.read_csv("per_user_counts.csv").group_by("group", maintain_order=True):
        x, y = users["views"].to_numpy(), users["clicks"].to_numpy()
        gradient = np.array([-y.mean() / x.mean() ** 2, 1 / x.mean()])
        ratios.append(y.sum() / x.sum())
        variances.append(gradient @ np.cov(x, y) @ gradient / x.size)
    expected = stats.norm.cdf(abs(ratios[1] - ratios[0]) / np.sqrt(sum(variances)))
    assert max(row["p_best"] for row in report["arms"]) == pytest.approx(expected, abs=0.03)
    assert min(row["low"] for row in report["arms"]) == 0
    assert (trials(report), report["winner"]) == ([20, 20], None)


def test_a_users_row_with_a_count_and_a_total_gives_the_ratio_of_the_sessions():
    log = sessions(np.random.default_rng(8), 200, [3, 3])
    users = log.group_by("user_id", "variant").agg(pl.sum("revenue"), sessions=pl.len())
    by_user = sortes.analyze(users, trials="sessions", reward="revenue")
    assert by_user["B"][1:5] == pytest.approx(sortes.analyze(log, per_unit="ratio")["B"][1:5])


def test_sessions_are_added_up_for_each_user():
    log = sessions(np.random.default_rng(0), 6000, [2, 3.2], order_value=[1, 0.82])
    assert sortes.analyze(log, unit="none").winner == "A"
    report = sortes.analyze(log)
    assert report.winner == "B"
    assert report["B"].lift_low < 3.2 * 0.82 / 2 - 1 < report["B"].lift_high
    assert "per_unit='ratio'" in str(report)
    assert sortes.analyze(log, per_unit="ratio").winner == "A"


@pytest.mark.parametrize("per_unit", ["converted", "total", "mean", "ratio", None])
def test_equal_arms_with_returning_users_seldom_have_a_winner(per_unit):
    rng, tests = np.random.default_rng(1), 300
    log = pl.concat(sessions(rng, 100, [8, 8]).with_columns(test=i) for i in range(tests))
    unit = "none" if per_unit is None else "user_id"
    reports = sortes.analyze(log, by="test", per_unit=per_unit, unit=unit)
    # Counting rows as people is the planted bug.
    few = reports.winners / tests < 0.05 + 3 * np.sqrt(0.05 * 0.95 / tests)
    assert few == (per_unit is not None)
    assert reports.winners_by_chance == pytest.approx(15)
    assert "chance alone would give up to 15 on average" in str(reports)


def test_a_repeat_in_a_later_block_is_seen(tmp_path, monkeypatch):
    from sortes.tables.formats import blocks

    monkeypatch.setattr(blocks.blocks, "__defaults__", (64,))
    lines = [f"u{user},{'AB'[user % 2]},0" for user in range(40)] + [" u0 ,A,1", ",B,1", "NULL,B,0"]
    (tmp_path / "log.csv").write_text("\n".join(["Visitor ID,arm,converted", *lines]))
    report = sortes.analyze(tmp_path / "log.csv")
    assert [(row.successes, row.trials) for row in report.arms] == [(1, 20), (1, 22)]


def test_arms_that_were_not_given_out_by_user_raise_a_question():
    rng = np.random.default_rng(2)
    log = {"user": rng.integers(200, size=600), "arm": rng.choice(["A", "B"], 600), "click": 1}
    with pytest.raises(InputError, match="in more than one arm; say unit='none'"):
        sortes.analyze(log)
    assert sum(row.trials for row in sortes.analyze(log, unit="none").arms) == 600
    assert sum(row.trials for row in sortes.analyze(log, unit="user").arms) < 200


def test_a_total_that_is_copied_to_each_row_is_not_multiplied():
    log = sessions(np.random.default_rng(3), 200, [3, 3])
    copied = log.with_columns(pl.sum("revenue").over("user_id"))
    with pytest.raises(InputError, match="per_unit='mean'"):
        sortes.analyze(copied)
    means = (sortes.analyze(copied, per_unit="mean")["A"].mean, sortes.analyze(log)["A"].mean)
    assert means[0] == pytest.approx(means[1])


def test_less_can_be_better(sortes_json):
    for options in ("", "--cost cost", "--reward cost --minimize", "--cost cost --propensity none"):
        assert sortes_json(f"analyze costs.csv {options}")["winner"] == "cheap"
    assert "say --cost cost" in sortes_json("analyze costs.csv --reward cost")
    assert sortes_json("analyze costs.csv --reward cost --no-minimize")["winner"] == "dear"
    errors = {"arm": ["A", "B"], "n": [5000, 5000], "errors": [100, 40]}
    assert sortes.analyze(errors, successes="errors", minimize=True).winner == "B"


def test_a_stray_arm_takes_neither_the_lead_nor_traffic(sortes_json):
    report = sortes_json("analyze stray_arm.csv")
    stray = report["arms"][2]
    assert (report["winner"], stray["barely_tried"], stray["split"]) == ("treatment", True, 0)
    new = sortes.analyze({"arm": ["old", "new"], "trials": [3000, 3], "successes": [150, 0]})
    assert (new.leader.arm, new["new"].barely_tried, new.winner) == ("old", True, None)


def test_a_few_zeros_do_not_lose_to_a_steady_small_reward():
    log = {"arm": ["A"] * 100 + ["B"] * 7, "reward": [0.1] * 100 + [0] * 7}
    assert sortes.analyze(log).winner is None


def test_lifts_are_over_the_control():
    table = {"arm": ["green", "Control", "blue"], "n": [10**6] * 3, "wins": [6000, 5000, 4000]}
    assert sortes.analyze(table)["green"].lift == pytest.approx(0.2, abs=0.01)
    assert sortes.analyze(table, control="blue")["green"].lift == pytest.approx(0.5, abs=0.01)
    with pytest.raises(InputError, match="unknown arm 'bleu'; did you mean 'blue'"):
        sortes.analyze(table, control="bleu")


def contextual_log(rng, rows=60_000):
    """Each device mostly gets its better arm, and desktops buy more, so A's raw rate is higher."""
    desktop = rng.random(rows) < 0.3
    to_a = np.where(desktop, 0.85, 0.15)
    is_a = rng.random(rows) < to_a
    rate = np.where(desktop, np.where(is_a, 0.08, 0.06), np.where(is_a, 0.009, 0.026))
    return pl.DataFrame(
        {
            "arm": np.where(is_a, "A", "B"),
            "reward": (rng.random(rows) < rate).astype(int),
            "propensity": np.where(is_a, to_a, 1 - to_a),
        }
    )


def test_propensities_undo_the_loggers_targeting():
    log = contextual_log(np.random.default_rng(4), 300_000)
    assert sortes.analyze(log, propensity="none").winner == "A"
    report = sortes.analyze(log)
    assert report.winner == "B"
    assert report["A"].low < 0.0303 < report["A"].high
    assert report["B"].low < 0.0362 < report["B"].high


@pytest.mark.parametrize("columns", [["arm"], ["reward", "arm"]])
def test_a_log_that_was_sorted_keeps_its_verdict(columns):
    log = contextual_log(np.random.default_rng(4), 300_000)
    assert sortes.analyze(log.sort(columns)).winner == "B"
    equal = log.head(20_000).with_columns(pl.col("reward").shuffle(0))
    report = sortes.analyze(equal.sort(columns))
    assert report.winner is None
    assert "taken in random order" in report.notes[-1]
    assert not sortes.analyze(equal).notes


def test_a_column_that_may_not_be_the_propensities_raises_a_question():
    log = contextual_log(np.random.default_rng(5), 5000)
    with pytest.raises(InputError, match="say propensity='probability'"):
        sortes.analyze(log.rename({"propensity": "probability"}))
    with pytest.raises(InputError, match="say propensity='p'"):
        sortes.analyze(log.select("arm", "reward", p=pl.format(" {}%", 100 * pl.col("propensity"))))
    # A model of the treatment gives each row the probability of B, whichever arm it got.
    of_b = pl.when(arm="B").then("propensity").otherwise(1 - pl.col("propensity"))
    with pytest.raises(InputError, match="cannot be the probability with which each row's own"):
        sortes.analyze(log.with_columns(propensity=of_b))


def test_users_who_keep_their_arm_are_one_decision():
    log = contextual_log(np.random.default_rng(6), 2000).with_row_index("user_id")
    assert sortes.analyze(pl.concat([log] * 5)).arms == sortes.analyze(log).arms
    afresh = log.with_columns(pl.col("user_id") % 300)
    assert sortes.analyze(afresh).arms == sortes.analyze(log).arms


def test_many_experiments_as_a_frame():
    table = {"test": [1, 1, 2, 2], "arm": list("ABAB"), "n": [900] * 4, "wins": [9, 90, 50, 50]}
    reports = sortes.analyze(table, by="test")
    frame = reports.to_frame()
    assert frame.filter("winner")["experiment", "arm"].rows() == [(1, "B")]
    assert "1 of 2 experiments have a winner" in reports._repr_html_()


@pytest.mark.parametrize(("spread", "pool"), [(0, False), (0.25, False), (0.25, True)])
def test_rates_that_swing_from_day_to_day_seldom_make_a_winner(spread, pool):
    rng, tests, days = np.random.default_rng(7), 300, 14
    rates = 0.05 * rng.lognormal(0, spread, tests * days * 2)
    table = {"test": np.arange(tests).repeat(2 * days), "arm": ["A", "B"] * days * tests}
    table |= {"day": np.tile(np.arange(days).repeat(2), tests), "users": 5000}
    reports = sortes.analyze(table | {"clicks": rng.binomial(5000, rates)}, by="test", pool=pool)
    # Pooling the days is the planted bug.
    assert (reports.winners / tests < 0.05 + 3 * np.sqrt(0.05 * 0.95 / tests)) != pool
    widened = np.mean(["trials count as one" in str(report.notes) for report in reports.values()])
    assert widened > 0.95 if spread and not pool else widened < 0.03


def test_rows_that_were_exported_twice_count_once():
    log = pl.DataFrame({"id": range(8), "arm": ["A", "B"] * 4, "converted": [1, 0, 0, 1] * 2})
    assert sortes.analyze(pl.concat([log, log])).arms == sortes.analyze(log).arms


def test_an_id_that_names_no_users():
    table = {"ad": list("AABB"), "day": [1, 2, 1, 2], "impressions": 500, "clicks": [5, 6, 7, 8]}
    assert sortes.analyze(table | {"Account ID": 77}).arms == sortes.analyze(table).arms
    with pytest.raises(InputError, match="in more than one arm"):
        sortes.analyze(table | {"Account ID": 77}, trials="impressions", reward="clicks")
    with pytest.raises(InputError, match=r"just one 'Account ID'.*unit='none'"):
        sortes.analyze(table | {"Account ID": [1, 1, 2, 2]})


def test_codes_for_yes_and_no_are_not_amounts():
    table = {"user_id": range(4), "arm": list("AABB"), "converted": [1, 2, 2, 2]}
    with pytest.raises(InputError, match="give the code for success with success_value="):
        sortes.analyze(table)
    assert [row.successes for row in sortes.analyze(table, success_value=1).arms] == [1, 0]


def test_pooling_leaves_out_subtotals():
    table = {"arm": list("AAABBB"), "device": ["phone", "laptop", "All"] * 2}
    table |= {"users": [100, 200, 300] * 2, "clicks": [1, 2, 3] * 2}
    assert sortes.analyze(table, pool=True)["A"].trials == 300


def test_what_the_table_has_lost_is_noted():
    orders = sortes.analyze({"arm": list("AABB"), "revenue": [5.0, 9.5, 7.0, 8.0]})
    assert "only what buyers spend" in orders.notes[-1]
    assert not sortes.analyze({"arm": list("AABB"), "revenue": [0, 9.5, 7.0, 8.0]}).notes
    rates = {"arm": ["A", "B"], "users": [10**6] * 2, "ctr": ["2%", "3%"]}
    assert "too few digits" in sortes.analyze(rates, rate="ctr").notes[-1]
    assert not sortes.analyze(rates | {"ctr": ["2.49%", "2.51%"]}, rate="ctr").notes
