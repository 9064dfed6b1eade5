"""Tables in the shapes that people export: each is read right, or gets advice that works."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import sortes
from sortes import InputError


def counts(report):
    rows = (report if isinstance(report, dict) else report.to_dict())["arms"]
    return {row["arm"]: (row["successes"], row["trials"]) for row in rows}


OLD_AND_NEW = {"old": (25, 1000), "new": (45, 1000)}
BANNERS = {"Banner 1": (2, 20), "Banner 2": (10, 20), "Banner 3": (4, 20)}


@pytest.mark.parametrize(
    ("line", "advice", "expected"),
    [
        ("blank_is_zero.csv", "--blank zero", {"red": (21, 700), "blue": (40, 706)}),
        ("blank_day.csv", "--blank skip", {"red": (12, 400), "blue": (45, 800)}),
        ("column_per_arm.csv", "--wide", BANNERS),
        ("metrics_in_rows.csv", "--wide", {"Old": (50, 1000), "New": (80, 1000)}),
        ("rate_and_size.csv", "--rate conversion_rate", {"old": (40, 2000), "new": (140, 4000)}),
        ("oui_non.csv", "--success-value oui", {"A": (1, 2), "B": (0, 2)}),
    ],
)
def test_the_advice_works_when_it_is_followed(sortes_json, line, advice, expected):
    assert advice.removesuffix(" oui") in sortes_json(f"analyze {line}")
    assert counts(sortes_json(f"analyze {line} {advice}")) == expected


@pytest.mark.parametrize("wide", ["", "--wide"])
@pytest.mark.parametrize("files", ["old.csv new.csv", "sheet_per_arm.xlsx"])
def test_an_arm_for_each_file_or_sheet(sortes_json, files, wide):
    report = sortes_json(f"analyze {files} {wide}")
    assert {arm.lower(): row for arm, row in counts(report).items()} == OLD_AND_NEW


def test_counts_under_unusual_names_are_not_events(sortes_json):
    assert sortes_json("analyze campaigns.csv --arm Campaign")["winner"] == "thrifty"
    assert sortes_json("analyze singular_headers.csv")["winner"] == "narrow"


@pytest.mark.parametrize(
    "columns",
    [
        {"Besucher": range(900, 924), "click": range(20, 44)},
        {"Besucher": range(900, 924), "amount": np.linspace(20, 44, 24)},
        {"Besucher": range(900, 924), "cost": np.linspace(20, 44, 24)},
        {"paid impressions": range(900, 924), "revenue": np.linspace(20, 44, 24)},
        {"day": np.arange(24) // 2, "Besucher": range(24), "revenue": np.linspace(20, 44, 24)},
    ],
)
def test_counts_that_cannot_be_placed_raise_a_question(columns):
    table, outcome = {"arm": ["A", "B"] * 12, **columns}, list(columns)[-1]
    role = "cost" if outcome == "cost" else "reward"
    with pytest.raises(InputError, match=f"looks like totals.*say {role}='{outcome}'"):
        sortes.analyze(table)
    assert sortes.analyze(table, **{role: outcome})["A"].trials == 12


def test_a_flag_is_not_taken_for_trials():
    table = {"arm": list("AABB"), "visits": [1, 0, 1, 1], "conversions": [1, 0, 0, 1]}
    with pytest.raises(InputError, match="say reward='conversions'"):
        sortes.analyze(table)


def test_a_rate_gets_the_interval_of_its_counts(sortes_json):
    old = sortes_json("analyze rate_and_size.csv --rate conversion_rate --prior 1 1")["arms"][0]
    assert (old["low"], old["high"]) == pytest.approx((0.0147, 0.0271), abs=1e-4)
    refusal = sortes_json("analyze rate_and_size.csv --reward conversion_rate --count sample_size")
    assert "--trials sample_size and --rate conversion_rate" in refusal


@pytest.mark.parametrize(
    ("name", "cells"),
    [("ctr", ["0.5%", "3.5%"]), ("CTR (%)", ["0.5%", "3.5%"]), ("CTR (all)", [0.5, 3.5])],
)
def test_rates_in_per_cent(name, cells):
    report = sortes.analyze({"arm": ["A", "B"], "users": [2000, 4000], name: cells}, rate=name)
    assert counts(report) == {"A": (10, 2000), "B": (140, 4000)}


def test_whole_percentages_are_not_taken_for_counts():
    table = {"variant": ["A", "B"], "visitors": [2000, 4000], "Conversion": [5, 4]}
    with pytest.raises(InputError, match=r"say rate='Conversion'.*say successes='Conversion'"):
        sortes.analyze(table)
    assert counts(sortes.analyze(table, rate="Conversion")) == {"A": (100, 2000), "B": (160, 4000)}
    assert counts(sortes.analyze(table, successes="Conversion"))["B"] == (4, 4000)
    assert counts(sortes.analyze(table | {"Conversion": [90, 160]}))["B"] == (160, 4000)


def test_an_ad_platforms_report(tmp_path):
    (tmp_path / "ads.csv").write_text(
        'Campaign report\n"1 March 2026 - 31 March 2026"\nStatus,Campaign,Impr.,Conversions\n'
        'Enabled,Spring,"12,431",61.50\nPaused,Summer,"9,077",20.25\n'
        'Total: Account, --,"21,508",81.75\n'
    )
    with pytest.raises(InputError, match="for shared credit, say successes='Conversions'"):
        sortes.analyze(tmp_path / "ads.csv", arm="Campaign")
    report = sortes.analyze(tmp_path / "ads.csv", arm="Campaign", successes="Conversions")
    assert counts(report) == {"Spring": (61.5, 12431), "Summer": (20.25, 9077)}


@pytest.mark.parametrize("name", ["Итого", "合計", "Total général", "Gesamtergebnis"])
def test_a_row_of_totals_in_any_language(name):
    table = {"arm": [name, "A", "B"], "users": [2508, 1431, 1077], "clicks": [81, 61, 20]}
    assert counts(sortes.analyze(table)) == {"A": (61, 1431), "B": (20, 1077)}


def test_round_counts_that_happen_to_add_up_are_arms():
    table = {"arm": ["old", "A", "B"], "users": [2000, 1000, 1000], "clicks": [100, 40, 60]}
    assert len(sortes.analyze(table).arms) == 3


def test_a_placeholder_is_no_arm():
    table = {"arm": ["(not set)", "A", "B"], "users": [9000, 1431, 1077], "clicks": [900, 61, 20]}
    with pytest.raises(InputError, match=r"'\(not set\)' looks like no arm.*blank='skip'.*where="):
        sortes.analyze(table)
    assert sortes.analyze(table, blank="skip").winner == "A"
    assert sortes.analyze(table, where={"arm": ["(not set)", "A"]}).winner == "(not set)"


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("ctr", ["0.5%", "3.5"], "at most 1, or carry"),
        ("CTR %", [0.5, 0.7], "could mean 0.7% or 70%"),
    ],
)
def test_rates_of_doubtful_scale_are_refused(name, cells, message):
    with pytest.raises(InputError, match=message):
        sortes.analyze({"arm": ["A", "B"], "users": [2000, 4000], name: cells}, rate=name)


def test_blanks_under_any_spelling():
    table = {"arm": ["A", "A", "B", "B", ""], "revenue": ["5", "NULL", "-", "7", "1"]}
    with pytest.raises(InputError, match=r"not 'NULL'; say blank='zero'"):
        sortes.analyze(table)
    with pytest.raises(InputError, match=r"row 4: arm is empty.*blank='skip'"):
        sortes.analyze(table, blank="zero")
    report = sortes.analyze(table, blank="skip", reward="revenue")
    assert [row.trials for row in report.arms] == [1, 1]
    assert "Rows left out for a blank cell: 3." in report.notes


def test_a_word_for_success():
    table = {"arm": list("AAABBB"), "outcome": ["Paid", " paid", "left", "None", "PAID", "left"]}
    report = sortes.analyze(table, success_value="paid")
    assert counts(report) == {"A": (2, 3), "B": (1, 3)}
    with pytest.raises(InputError, match="outcome is never 'payed'; it holds 'Paid'"):
        sortes.analyze(table, success_value="payed")


@pytest.mark.parametrize(
    "table",
    [
        {"control": [1, 0, 0, 0, 0], "treatment": [1, 1, 0, None, None]},
        {"Round": [1, 2, 3, 4, 5], "control": [1, 0, 0, 0, 0], "treatment": [1, 1, 0, None, None]},
        {"control": [5, 1], "treatment": [3, 2], "what": ["Users", "Clicks"], "note": ["ok", ""]},
        {"": ["Visitors", "Orders", "Rate"], "control": [5, 1, 0.2], "treatment": [3, 2, 0.67]},
        {"metric": ["users", "clicks"], "control": [5, 1], "treatment": [3, 2], "Total": [8, 3]},
        {"metric": ["users", "clicks"], "control": [5, 1], "treatment": [3, 2], "Diff": [2, 1]},
        {
            "day": [1, 1, 2, 2],
            "metric": ["users", "clicks", "clicks", "users"],
            "control": [2, 1, 0, 3],
            "treatment": [1, 1, 1, 2],
        },
        {
            "date": ["2026-03-01", "2026-03-02", "Total"],
            "control visitors": [2, 3, 5],
            "control conversions": [1, 0, 1],
            "treatment visitors": [1, 2, 3],
            "treatment conversions": [1, 1, 2],
        },
        {
            "Users (control)": [5],
            "Rate (control)": [0.2],
            "Users (treatment)": [3],
            "Clicks (control)": [1],
            "Clicks (treatment)": [2],
        },
    ],
)
def test_wide_tables(table, tmp_path):
    pl.DataFrame(table, strict=False).write_csv(tmp_path / "wide.csv")
    for source in (table, tmp_path / "wide.csv"):
        report = sortes.analyze(source, wide=True)
        assert counts(report) == {"control": (1, 5), "treatment": (2, 3)}


def test_a_wide_table_names_the_column_that_an_arm_lacks():
    with pytest.raises(InputError, match="has no clicks of the arm 'B'"):
        sortes.analyze({"A users": [5], "A clicks": [1], "B users": [3]}, wide=True)


def test_arms_may_be_called_test_and_hold_words(tmp_path):
    (tmp_path / "wide.csv").write_text("Results,Arms,\nRemark,Control,Test\nok,1,1\n,0,1\n")
    words = {"Control": ["success", "failure"], "Test": ["success", "success"]}
    for table, word in ((tmp_path / "wide.csv", None), (words, "success")):
        report = sortes.analyze(table, wide=True, success_value=word)
        assert counts(report) == {"Control": (1, 2), "Test": (2, 2)}


def test_one_arm_in_two_spellings_raises_a_question():
    table = {"arm": ["red", "blue", "Red", "blue"], "click": [1, 0, 1, 1]}
    with pytest.raises(InputError, match=r"row 2: the arm 'Red' looks like 'red'.*arm='arm'"):
        sortes.analyze(table)
    assert len(sortes.analyze(table, arm="arm").arms) == 3


def test_a_wide_table_names_the_place_of_a_bad_cell(tmp_path):
    (tmp_path / "wide.csv").write_text("A,B\n1,1\n0,\n,1\n")
    with pytest.raises(InputError, match=r"line 3, under 'B': .*blank='zero'"):
        sortes.analyze(tmp_path / "wide.csv", wide=True)
    report = sortes.analyze(tmp_path / "wide.csv", wide=True, blank="zero")
    assert counts(report) == {"A": (1, 3), "B": (2, 3)}


def test_files_that_have_arms_are_one_table(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ("may", "june")]
    paths[0].write_text("variant,converted\nA,1\nB,0\n")
    paths[1].write_text("Converted;Variant;Remarks\n1;B;\n1;A;late\n")
    assert counts(sortes.analyze(paths)) == {"A": (2, 2), "B": (1, 2)}
    assert list(sortes.analyze(paths, by="file")) == ["may", "june"]
    for text, message in [
        ("variant,converted\nA,1\nB,x\n", "line 3 of 'june'"),
        ("variant,converted\n", "the file 'june' has no rows"),
        ("variant,clicked\nA,1\n", "'may' has the column 'converted', and 'june' does not"),
    ]:
        paths[1].write_text(text)
        with pytest.raises(InputError, match=message):
            sortes.analyze(paths)
    with pytest.raises(InputError, match="listed twice"):
        sortes.analyze([paths[0]] * 2)


def test_a_question_about_several_files_names_the_right_one(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ("may", "june")]
    for path in paths:
        path.write_text("arm,users,clicks,site\nA,90,9,x\nB,80,8,y\n")
    with pytest.raises(InputError, match=r"line 2 of 'june'.*counted on line 2 of 'may'"):
        sortes.analyze(paths)


def test_sheets_that_have_arms_are_not_added_up(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name in ("May", "June"):
            pl.DataFrame({"arm": ["A", "B"], "users": 9, "clicks": 2}).write_excel(book, name)
    with pytest.raises(InputError, match="pick one with sheet=, or analyze each with by='sheet'"):
        sortes.analyze(tmp_path / "t.xlsx")
    assert list(sortes.analyze(tmp_path / "t.xlsx", by="sheet")) == ["May", "June"]


@pytest.mark.parametrize(
    "line",
    [
        "analyze costs.csv --reward cost --reward action",
        "evaluate costs.csv --policy=uniform --policy uniform",
        "experiment create x.db a A B --floor 0.1 --floor 0.2",
        "run riverswim --steps 10 --steps 20",
    ],
)
def test_an_option_given_twice_is_an_error(sortes_json, line):
    assert "is given twice" in sortes_json(line)


DAILY = {
    "day": [1, 1, 2, 2],
    "arm": list("ABAB"),
    "users": [90, 80, 70, 60],
    "clicks": [9, 8, 7, 6],
}
RUNNING = np.repeat([1, 2, 3, 4], 2)


@pytest.mark.parametrize(
    ("table", "message", "answer"),
    [
        ({name: 2 * cells for name, cells in DAILY.items()}, "repeats row 0", {"pool": True}),
        (
            {"day": RUNNING, "arm": ["A", "B"] * 4, "users": 90 * RUNNING, "clicks": 9 * RUNNING},
            "running totals",
            {"period": "day"},
        ),
        (
            {"arm": ["A", "B", "Difference"], "users": [90, 99, 9], "clicks": [5, 9, 4]},
            "looks like no arm",
            {"arm": "arm"},
        ),
        (
            {"arm": list("AABB"), "converted": [1, 0, 1, 0], "people": [5, 95, 8, 92]},
            "count='people'",
            {"count": "people"},
        ),
        ({"arm": ["1", "1.0", "2", "2"], "click": [1, 0, 1, 0]}, "looks like '1'", {"arm": "arm"}),
    ],
)
def test_rows_that_may_be_copies_sums_or_frequencies_raise_a_question(table, message, answer):
    with pytest.raises(InputError, match=message):
        sortes.analyze(table)
    assert len(sortes.analyze(table, **answer).arms) > 1


@pytest.mark.parametrize("name", ["userID", "hashed_user_id", "events.user_id", "Customer No"])
def test_users_are_found_under_longer_names(name):
    table = {name: [1, 1, 2, 3, 3], "arm": list("AAABB"), "converted": [1, 1, 0, 0, 1]}
    assert counts(sortes.analyze(table)) == {"A": (1, 2), "B": (1, 1)}
