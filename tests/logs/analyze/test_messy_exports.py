"""Exports as other tools write them. Each is read right, or gets a question whose answer works."""

import numpy as np
import polars as pl
import pytest

import sortes
from sortes import InputError

TRUTH = {"A": (12, 40_000), "B": (25, 41_000)}
HEADER = "variant,visitors,conversions\n"


def counts(report):
    return {row.arm: (row.successes, row.trials) for row in report.arms}


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (f"# Report\n\n{HEADER},80990,37,Grand total\nA,40000,12\nB,41000,25\n", None, {}),
        (f"{HEADER}A,40000,12\nB,41000,25\nTotal,0,0\n", None, {}),
        (f"{HEADER}A,40000,12\nB,41000,25\n\nExported today\n", "blank=", {"blank": "zero"}),
        (f"{HEADER}A,40.000,12\nB,41.000,25\n", "thousands or decimals", {"decimal": ","}),
        (
            "variant,sent,opens,unique opens\nA,40000,70,12\nB,41000,50,25\n",
            "'opens' or 'unique opens'",
            {"successes": "unique opens"},
        ),
        (
            f"day,{HEADER}1,A,30000,10\n1,B,41000,25\n1,A,10000,2\n",
            "repeats the arm and period of line 2.*period='day'",
            {"period": "day"},
        ),
    ],
)
def test_tables_of_counts(tmp_path, text, question, answer):
    (tmp_path / "t.csv").write_text(text)
    if question:
        with pytest.raises(InputError, match=question):
            sortes.analyze(tmp_path / "t.csv")
    assert counts(sortes.analyze(tmp_path / "t.csv", **answer)) == TRUTH


def test_two_days_of_totals_that_are_called_cumulative():
    table = {"day": [1, 1, 2, 2], "arm": list("ABAB"), "wins": [5, 9, 12, 25]}
    table["cum_users"] = [20_000, 20_500, 40_000, 41_000]
    with pytest.raises(InputError, match="running totals"):
        sortes.analyze(table, trials="cum_users")
    assert counts(sortes.analyze(table, trials="cum_users", where={"day": 2})) == TRUTH


def test_a_wide_table_of_counts_under_unknown_names_is_not_two_trials():
    table = {"Kennzahl": ["Besucher", "Käufe"], "A": [40_000, 12], "B": [41_000, 25]}
    for totals in (table, {"converted": [0, 1], "A": [388, 12], "B": [385, 25]}):
        with pytest.raises(InputError, match="looks like totals"):
            sortes.analyze(totals, wide=True)
    assert counts(sortes.analyze(table, wide=True, trials="Besucher", successes="Käufe")) == TRUTH


@pytest.mark.parametrize("last", [",2,4", ",0.33,0.67", "Average,0.33,0.67"])
def test_a_summary_below_a_wide_table_is_no_trial(tmp_path, last):
    (tmp_path / "t.csv").write_text(f",A,B\n1,1,1\n2,0,1\n3,0,0\n4,1,1\n5,0,0\n6,0,1\n{last}\n")
    assert counts(sortes.analyze(tmp_path / "t.csv", wide=True)) == {"A": (2, 6), "B": (4, 6)}


@pytest.mark.parametrize(
    ("reward", "column", "cells"),
    [("value", "metric", ["visitors", "conversions"]), ("revenue", "Currency", ["USD", "JPY"])],
)
def test_rewards_in_several_units_raise_a_question(reward, column, cells):
    table = {"arm": list("AABB"), column: 2 * cells, reward: [400, 12, 410, 25]}
    with pytest.raises(InputError, match=f"mixes '{cells[0]}' and '{cells[1]}'"):
        sortes.analyze(table)
    assert sortes.analyze(table, reward=reward)["A"].trials == 2


@pytest.mark.parametrize(
    ("column", "cells"), [("campaign", ["brand", "search"]), ("Datum", ["1.3.2026", "2.3.2026"])]
)
def test_simpsons_paradox_under_a_column_of_any_name(column, cells):
    """The arms are equal, but A has most of the rows in which the rate is high."""
    rng, late = np.random.default_rng(0), np.arange(4000) >= 2000
    table = {
        column: np.array(cells)[late.astype(int)],
        "arm": np.where(rng.random(4000) < np.where(late, 0.1, 0.9), "A", "B"),
        "converted": rng.random(4000) < np.where(late, 0.05, 0.3),
    }
    with pytest.raises(InputError, match=f"period='{column}'.*pool=True"):
        sortes.analyze(table)
    assert sortes.analyze(table, period=column).winner is None
    assert sortes.analyze(table, pool=True).winner == "A"
    assert sortes.analyze(table | {"arm": rng.permutation(table["arm"])}).winner is None


def test_an_email_address_in_another_case_is_the_same_user():
    table = {"email": ["Ann@a.example", "ann@a.example", "bo@a.example"], "arm": list("AAB")}
    found = sortes.analyze(table | {"converted": [1, 0, 0]}, unit="email")
    assert counts(found) == {"A": (1, 1), "B": (0, 1)}


def test_a_repeated_header_is_no_arm():
    table = {"variant": ["A", "variant", "B"], "outcome": ["oui", "outcome", "non"]}
    with pytest.raises(InputError, match="row 1: this repeats the names of the columns"):
        sortes.analyze(table, success_value="oui")


@pytest.mark.parametrize("control", ["Control (old page)", "off", "False"])
def test_the_control_is_found_by_its_name(control):
    table = pl.DataFrame({"arm": ["new", control], "users": 400, "wins": [30, 12]})
    assert sortes.analyze(table).control == control


def test_a_filter_points_out_another_case(caplog):
    table = {"country": ["FR", "FR", "fr"], "arm": list("ABA"), "converted": [1, 0, 1]}
    sortes.analyze(table, where={"country": "FR"})
    assert "leaves out rows where country is 'fr'" in caplog.text
    sortes.analyze(table | {"country": ["1", "1", "1.0"]}, where={"country": 1})
    assert "leaves out rows where country is '1.0'" in caplog.text


@pytest.mark.parametrize(
    ("code", "values"),
    [
        (-999, np.arange(300) * 7.5),
        (999999, np.arange(300) * 0.25),
        (-1, np.arange(1, 301)),
        (99, np.arange(300) % 5 + 1),
    ],
)
def test_a_code_for_unknown_is_no_reward(tmp_path, code, values):
    clean = pl.DataFrame({"arm": ["A", "B"] * 150, "reward": values.astype(float)})
    pl.concat([clean, clean.head(3).with_columns(reward=float(code))]).write_csv(tmp_path / "t.csv")
    for job, options in ((sortes.analyze, {}), (sortes.evaluate, {"propensity": "uniform"})):
        with pytest.raises(InputError, match=f"line 302: reward has {code}.*missing={code}"):
            job(tmp_path / "t.csv", **options)
    found = sortes.analyze(tmp_path / "t.csv", missing=code, blank="skip")
    assert found["A"][1:5] == pytest.approx(sortes.analyze(clean)["A"][1:5])
    assert sortes.analyze(tmp_path / "t.csv", missing="none")["A"].trials == 152
    with pytest.raises(InputError, match="takes numbers or the word none"):
        sortes.analyze(clean, missing="n/a")


@pytest.mark.parametrize(
    "values", [[0, 9, 99, 999], [0, 999], [-1, 0, 1], [-1, 0, 10], [-99, *range(0, 100, 9)]]
)
def test_prices_penalties_and_refunds_are_rewards(values):
    report = sortes.analyze({"arm": "A", "reward": 3 * values, "user_id": range(3 * len(values))})
    assert report["A"].trials == 3 * len(values)


@pytest.mark.parametrize("names", [("successes", "failures"), ("Converted", "Not converted")])
def test_successes_and_failures(names):
    table = {"arm": ["A", "B"], names[0]: [12, 25], names[1]: ["39988.0", "40\xa0975"]}
    assert counts(sortes.analyze(table)) == TRUTH
    table = dict(zip(["arm", "up", "down"], table.values(), strict=True))
    assert counts(sortes.analyze(table, successes="up", failures="down")) == TRUTH


def test_failures_of_something_else_are_no_trials():
    events = {"arm": list("AABB"), "clicked": [1, 0, 0, 0], "failures": [0, 3, 0, 2]}
    assert counts(sortes.analyze(events, count="none")) == {"A": (1, 2), "B": (0, 2)}


def test_segments_are_added_up_within_each_period():
    """The base rate halves as traffic moves to the better arm."""
    table = {"date": [1, 1, 2, 2] * 2, "week": 1, "arm": ["A", "B"] * 4, "device": list("ppppdddd")}
    table |= {"users": [5000, 5000, 1000, 19000] * 2, "clicks": [500, 600, 50, 1140] * 2}
    with pytest.raises(InputError, match="add them up with pool=True and period='date'"):
        sortes.analyze(table)
    assert sortes.analyze(table, pool=True, period="date").winner == "B"


def test_three_days_of_running_totals():
    table = {"day": [1, 1, 2, 2, 3, 3], "arm": ["A", "B"] * 3, "wins": [5, 6, 9, 13, 15, 19]}
    with pytest.raises(InputError, match="running totals"):
        sortes.analyze(table | {"users": [100, 101, 203, 199, 290, 302]})


def test_a_databases_null_is_no_arm():
    with pytest.raises(InputError, match="'NULL' looks like no arm"):
        sortes.analyze({"arm": ["A", "B", "NULL"], "converted": [1, 0, 0]})


def test_ids_that_a_spreadsheet_has_rounded_name_no_users():
    table = {"user_id": ["1.23457E+15"] * 2 + ["1.23458E+15"] * 2, "arm": list("AABB")}
    table["converted"] = [1, 0, 0, 0]
    with pytest.raises(InputError, match=r"rounded.*unit='none'"):
        sortes.analyze(table)


def test_an_export_keeps_its_control_when_it_is_sorted_or_pooled(tmp_path):
    experiment = sortes.Experiment.create(tmp_path / "e.db", "banner", ["A", "B"], control="B")
    decisions = experiment.decide_many([{} for _ in range(20)])
    experiment.reward_many({decision.id: 0 for decision in decisions})
    experiment.export(tmp_path / "log.csv")
    log = pl.read_csv(tmp_path / "log.csv", infer_schema=False)
    long = pl.concat([log[1:]] * 600 + [log[:1]]).with_columns(id=pl.int_range(pl.len()))
    assert sortes.analyze(long).control == sortes.analyze(log, pool=True).control == "B"
