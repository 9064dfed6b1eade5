import gzip
import logging
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sortes import InputError, envs
from sortes.tables import Categorical, read_table
from sortes.tables.formats import blocks

CLEAN = "variant,visitors,revenue\n007,12000,1234.5\nNA,950,0.25\n007,1100,-3\n"
EXPECTED = ["007", "NA", "007"], [12000, 950, 1100], [1234.5, 0.25, -3]
COLUMNS = dict(zip(("variant", "visitors", "revenue"), EXPECTED, strict=True))


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


def read(data, **options):
    table = read_table(data, **options)
    arm, trials, reward = (table.column(role) for role in ("arm", "trials", "reward"))
    rows = table.read(labels=[arm], counts=[trials], numbers=[reward])
    names, codes = rows.labels(arm)
    return [names[c] for c in codes], rows.numbers(trials).tolist(), rows.numbers(reward).tolist()


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "padded": CLEAN.replace(",", " , ").replace("variant", " VARIANT"),
    "quoted after a space": CLEAN.replace(",950", ', "950"'),
    "title": "Weekly report\nExported,2026-03-01\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nNA", "\n\n  \n,,\nNA") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,14050,1231.75\n",
    "units in the header": CLEAN.replace("revenue", "Revenue (EUR)"),
    "English": 'variant,visitors,revenue\n007,"12,000","$1,234.50"\nNA,950,25%\n007,"1,100",-3\n',
    "German": "variant;visitors;revenue\n007;12.000;1.234,5\nNA;950;0,25\n007;1.100;-3\n",
    "French": "variant;visitors;revenue\n007;12\u202f000;1\xa0234,5 €\nNA;950;,25\n007;1 100;−3\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_clean_result(file, spelling):
    assert read(file(SPELLINGS[spelling])) == EXPECTED


def test_each_format_gives_the_clean_result(file, tmp_path):
    frame = pl.DataFrame(COLUMNS)
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_ndjson(tmp_path / "t.jsonl")
    frame.write_excel(tmp_path / "t.xlsx", position="B3")
    sources = [tmp_path / name for name in ("t.parquet", "t.jsonl", "t.xlsx")]
    sources += [file(gzip.compress(CLEAN.encode()), "[t].CSV.GZ"), frame, frame.lazy(), COLUMNS]
    sources += [frame.to_dicts(), pd.DataFrame(COLUMNS), pd.DataFrame(COLUMNS).set_index("variant")]
    sources += [pd.DataFrame(COLUMNS).astype({"variant": "category", "visitors": "Int64"})]
    for source in sources:
        assert read(source) == EXPECTED, source


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", "n/a"), "line 3: revenue must be a number, not 'n/a'"),
        (CLEAN.replace("0.25", ""), "line 3: revenue must be a number, not an empty cell"),
        (CLEAN.replace("0.25", "inf"), "line 3: revenue must be at most"),
        (CLEAN.replace("0.25", "$5").replace("-3", "€3"), "line 4: .* another currency"),
        (CLEAN.replace("NA", ""), "line 3: variant is empty"),
        (CLEAN.replace("0.25", "0,25"), "line 3: more cells than the 3 column names"),
        (CLEAN.replace("0.25", '"0,25"'), "line 3: revenue must be a number, not '0,25'"),
        (CLEAN.replace("NA", '"NA'), "line 3: a quote is never closed"),
        ("Title\n\n" + CLEAN.replace("NA", '"N\nA"').replace("-3", "x"), "line 7: revenue"),
        ("variant,visitors,revenue,note\nA,1,2,\n,,,lost\n", "line 3: variant is empty"),
        (CLEAN.replace("NA", "café").encode("cp1252"), "line 3: not UTF-8"),
        ("variant;visitors;revenue\nA;1;1.234\n", "line 2: revenue has '1.234', which could be"),
        ("variant,group,visitors,revenue\nA,B,1,1\n", "'variant' or 'group'; say which with arm="),
        ("who,visitors,revenue\nA,1,1\n", "no arm column.*arm="),
        ("variant,visitors,revenue\n", "has no rows"),
        ("\n", "is empty"),
    ],
)
def test_what_cannot_be_read_is_named(file, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text))


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "t.xlsx", "t.jsonl"])
def test_a_damaged_file_is_refused(file, name):
    with pytest.raises(InputError, match=name):
        read(file(gzip.compress(CLEAN.encode())[:-12], name))


def test_json_lines_name_their_line(file):
    good = '{"variant": 7, "visitors": 1, "revenue": true}\n\n'
    assert read(file(good, "t.jsonl")) == (["7"], [1], [1])
    with pytest.raises(InputError, match="line 3: revenue must be a number, not 'x'"):
        read(file(good + good.replace("true", '"x"'), "t.jsonl"))
    with pytest.raises(InputError, match="line 3: JSON has no NaN"):
        read(file(good + good.replace("true", "NaN"), "t.jsonl"))


def test_a_probability_may_be_a_fraction(file):
    assert read(file("variant,visitors,revenue\nA,1,1/3\nB,1,0.5\n"))[2] == [1 / 3, 0.5]
    for cell in ("01/03", "24/7", "1/0"):
        with pytest.raises(InputError, match="must be a number"):
            read(file(f"variant,visitors,revenue\nA,1,{cell}\n"))


def test_an_ambiguous_number_follows_the_option_or_the_other_columns(file):
    path = file("variant;visitors;revenue\nA;1;1.234\n")
    assert [read(path, decimal=mark)[2] for mark in ".,"] == [[1.234], [1234]]
    assert read(file("variant;visitors;revenue\nA;1.000.000;1.234\n"))[2] == [1234]
    assert read(file("variant,visitors,revenue\nA,1,1.234\n"))[2] == [1.234]


@pytest.mark.parametrize(("cells", "mark"), [(("1.5", "1.200"), ","), (("1,5", "1,200"), ".")])
def test_a_column_that_contradicts_the_decimal_option_is_refused(file, cells, mark):
    path = file("variant;visitors;revenue\nA;1;{}\nA;1;{}\n".format(*cells))
    assert read(path)[2] == [1.5, 1.2]
    for aggregate in (None, "revenue"):
        with pytest.raises(InputError, match=f"line 3: .* contradict decimal='{mark}'"):
            read_table(path, decimal=mark).read(numbers=["revenue"], aggregate=aggregate)


def test_a_feature_follows_the_decimal_mark_of_the_table(file):
    table = read_table(file("income;age\n1.250;30,5\n950;n/a\n"))
    assert table.read(features=["income", "age"]).feature("income").tolist() == [1250, 950]
    with pytest.raises(InputError, match=r"line 2: income .* decimal="):
        table.read(features=["income"])


def test_labels_that_look_alike_are_pointed_out(file, caplog):
    assert read(file(CLEAN + "na.,1,1\n"))[0][-1] == "na."
    assert "variant has both 'na.' and 'NA'" in caplog.text


def test_an_arm_called_total_stays(file):
    assert read(file(CLEAN + "total,5,5\n"))[0][-1] == "total"


def test_values_that_look_like_column_names_are_not_a_header(file):
    assert read_table(file("a,b,c\ntreatment,purchase,1\n")).columns == ["a", "b", "c"]


def test_empty_lines_under_a_wide_header_cost_nothing(file):
    wide = CLEAN.replace("revenue", "revenue" + ",(" * 5000)
    assert read(file(wide + "\n" * 10**6)) == EXPECTED


def test_lines_are_counted_across_blocks(file, monkeypatch):
    monkeypatch.setattr(blocks.blocks, "__defaults__", (40,))
    body = '27" screen,1,1\n' + 'A,1,"2"\n\n"two\nlines",1,3\n' * 30
    assert read(file("variant,visitors,revenue\n" + body[15:]))[2] == [2, 3] * 30
    assert read(file("variant,visitors,revenue\n" + body[:15]))[0] == ['27" screen']
    with pytest.raises(InputError, match=r"line 2: a quote .* stands inside a cell"):
        read(file("variant,visitors,revenue\n" + body[:23]))
    with pytest.raises(InputError, match="line 122: visitors"):
        read(file("variant,visitors,revenue\n" + body[15:] + "A,x,1\n"))


def test_filters(file):
    path = file(CLEAN)
    assert read(path, where={"Variant": "007"})[1] == [12000, 1100]
    assert read(path, where=["visitors=950", "visitors=1100"])[2] == [0.25, -3]
    assert read(COLUMNS, where={"revenue": -3})[1] == [1100]
    with pytest.raises(InputError, match="no rows where variant is 7"):
        read(path, where="variant=7")
    with pytest.raises(InputError, match="did you mean 'variant'"):
        read(path, where="varient=007")


def test_it_says_which_columns_it_took(caplog):
    with caplog.at_level(logging.INFO, "sortes"):
        read(COLUMNS)
    assert "'variant' as arm, 'visitors' as trials, 'revenue' as reward" in caplog.text


def test_features_are_numbers_only_if_every_cell_is(file):
    rows = read_table(file("age;size;flag\n1,5;3;y\n?;L;n\n")).read(
        features=["age", "size", "flag"]
    )
    assert str(rows.feature("age").tolist()) == "[1.5, nan]"
    assert isinstance(rows.feature("size"), Categorical)
    assert rows.feature("flag").names == ["y", "n"]


def test_sheets(tmp_path):
    def workbook(*tables):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
            book.add_worksheet("Notes").write("A1", "Exported on Monday")
            for name in tables:
                sheet = book.add_worksheet(name)
                sheet.write_row(0, 0, list(COLUMNS))
                sheet.write_row(1, 0, [7, 10, 1.23456789e-12])
        return tmp_path / "t.xlsx"

    assert read(workbook("May")) == (["7"], [10], [1.23456789e-12])
    assert read(workbook("May", "June"), sheet="June")[1] == [10]
    with pytest.raises(InputError, match="May, June; pick one with sheet="):
        read(workbook("May", "June"))


def workbook(path, **columns):
    with xlsxwriter.Workbook(path) as book:
        sheet, duration = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
        for index, (name, cells) in enumerate(columns.items()):
            sheet.write_column(0, index, [name, *cells], duration if name == "took" else None)
    return path


def test_cells_that_are_numbers_stay_those_numbers_beside_text(tmp_path):
    columns = {"variant": ["NA", 5, 10, 5], "visitors": [1, 2, 3, 4]}
    columns["revenue"] = [1.234, "2,5", 1.125, 3.375]
    book = workbook(tmp_path / "t.xlsx", **columns, took=[0.25, "none", 0.5, 0.75])
    for source in (book, columns, pd.DataFrame(columns), pd.DataFrame(columns).to_dict("records")):
        assert read(source) == (["NA", "5", "10", "5"], [1, 2, 3, 4], [1.234, 2.5, 1.125, 3.375])
    columns["revenue"] = ["1.234", "2,5", 1.125, 3]
    assert read(workbook(tmp_path / "t.xlsx", **columns))[2] == [1234, 2.5, 1.125, 3]


@pytest.mark.parametrize("first", [np.int64(0), np.int8(0), False, np.False_, Decimal(0), 0])
def test_a_column_is_not_cut_to_the_type_of_its_first_cell(first):
    cells = [first, 19.99, 4.99, 0.99]
    for column in (cells, tuple(cells), np.array(cells, object), pd.Series(cells, dtype=object)):
        table = {"variant": list("AABB"), "visitors": [1] * 4, "revenue": column}
        assert read(table)[2] == [0, 19.99, 4.99, 0.99]
    assert read([{"variant": "A", "visitors": 1, "revenue": cell} for cell in cells])[2][1] == 19.99


@pytest.mark.parametrize("name", ["offset.parquet", "decimal256.parquet"])
def test_parquet_with_types_that_polars_lacks(name):
    # PyArrow wrote these: one has times at +05:30, and one an unused column of decimal256.
    table = read_table(Path(__file__).with_name(name))
    rows = table.read(labels=["arm", *table.candidates("period")], numbers=["reward"])
    assert rows.numbers("reward").tolist() == [1, 0, 1, 1]


def test_an_empty_column_gives_no_feature(file):
    rows = read_table(file("colour,\nred,\nblue,\nred,\n")).read(features=["colour", "column [2]"])
    assert rows.feature("colour").one_hot(5).tolist() == [[1, 0], [0, 1], [1, 0]]
    assert rows.feature("column [2]").one_hot(5).shape == (3, 0)


fresh_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@fresh_file
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5), st.sampled_from(",. '"))
def test_grouped_numbers_come_back(file, cents, group):
    marks = str.maketrans({",": group, ".": "," if group == "." else "."})
    lines = (f"A;1;{amount / 100:,.2f}".translate(marks) for amount in cents)
    path = file("\n".join(["variant;visitors;revenue", *lines]))
    assert read(path)[2] == [amount / 100 for amount in cents]


@settings(fresh_file, max_examples=300)
@given(st.lists(st.sampled_from([*',;\t"\n\r.1A \0', "variant", "1.000", "\ufeff"]), max_size=25))
def test_any_text_is_read_or_refused(file, pieces):
    for start in ("", CLEAN):
        try:
            assert len({len(column) for column in read(file(start + "".join(pieces)))}) == 1
        except InputError as error:
            assert "table.csv" in str(error)


def test_an_empty_last_column_leaves_a_labelled_problem_as_it_is(file):
    lines = ["colour,size,label", *(f"c{i % 3},{i % 7},{i % 2}" for i in range(40)), ""]
    for end in ("", ","):
        assert envs.Labelled(file(f"{end}\n".join(lines))).features.shape == (40, 4)


def test_a_stray_cell_in_a_sheets_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        pl.DataFrame(COLUMNS).write_excel(book, "Results")
        book.get_worksheet_by_name("Results").write("XFD1048576", "x")
    with pytest.raises(InputError, match="reaches to the cell XFD1048576, and the limit is"):
        read_table(tmp_path / "t.xlsx")


def test_random_rows_come_evenly_from_the_whole_table():
    rows = 1_200_000
    texts = read_table({"tenth": np.arange(rows) * 10 // rows}).random_rows(["tenth"], 20_000)
    counts = texts["tenth"].value_counts()["count"].to_numpy()
    assert 5000 < texts.height <= 20_000
    assert counts == pytest.approx(np.full(10, texts.height / 10), abs=4 * counts.mean() ** 0.5)
