"""Seeded random input for each parser: it is read correctly or refused, and nothing else."""

import datetime
import gzip
import io
import random
import re
import zipfile
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortes import InputError
from sortes.tables import Categorical, read_table
from sortes.tables.inference import dates, header, numbers

FRAME = pl.DataFrame({"arm": ["A", "B"] * 50, "reward": [0, 1, 1, 0] * 25})


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=10).map("".join)


def read(path):
    table = read_table(path)
    return table.read(labels=[table.column("arm")], numbers=[table.column("reward")])


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def damaged(data, rng):
    place = rng.randrange(len(data))
    return data[:place] + rng.choice([b"", rng.randbytes(1) + data[place + 1 :]])


@given(st.lists(joined(*"0019.,' -+e%$٣²", "000"), min_size=1, max_size=20))
def test_numerals_agree_with_python_and_with_each_other(texts):
    swapped = [text.translate(str.maketrans(".,", ",.")) for text in texts]
    values = numbers.read_as(pl.Series(texts), ".")
    np.testing.assert_array_equal(values, numbers.read_as(pl.Series(swapped), ","))
    for text, value in zip(texts, values, strict=True):
        if re.fullmatch(r"-?[0-9]*\.?[0-9]+", text):
            assert value == float(text)


@settings(max_examples=150)
@given(st.lists(joined(*"09:-/. T٣", "12", "2026", "mar", "pm", "nan"), min_size=1, max_size=4))
def test_sorting_any_periods_keeps_each_rows_label(texts):
    names = dates.to_the_minute(pl.Series(texts)).unique(maintain_order=True).to_list()
    ordered = dates.in_time_order(Categorical(names, np.arange(len(names), dtype=np.int32)))
    assert ordered is None or [ordered.names[code] for code in ordered.codes] == names


@given(
    st.sets(st.integers(0, 10**5), min_size=1, max_size=8),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y, %H:%M"]),
)
def test_times_are_sorted_as_the_calendar_has_them(minutes, spelling):
    start = datetime.datetime(2026, 1, 13)  # The 13th cannot be a month.
    moments = (start + datetime.timedelta(minutes=minute) for minute in sorted({0, *minutes}))
    names = [moment.strftime(spelling) for moment in moments]
    assert dates.in_time_order(Categorical(names[::-1], np.zeros(1, np.int32))).names == names


@given(st.lists(st.lists(joined("arm", "clicks", "1", " ", "[2]"), max_size=4), min_size=1))
def test_any_rows_have_a_header_of_distinct_names(rows):
    names = header.distinct_names(rows[header.find_header(rows)])
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("name", "data", "tries"),
    [
        ("t.csv.gz", gzip.compress(written(FRAME.write_csv), mtime=0), 100),
        ("t.jsonl", written(FRAME.write_ndjson), 100),
        ("t.xlsx", written(FRAME.write_excel), 200),
    ],
    ids=["gzip", "JSON Lines", "workbook"],
)
def test_damaged_files_are_read_or_refused_in_silence(tmp_path, capfd, name, data, tries):
    rng, refused = random.Random(0), 0
    for _ in range(tries):
        (tmp_path / name).write_bytes(damaged(data, rng))
        try:
            read(tmp_path / name)
        except InputError:
            refused += 1
    assert refused > tries / 2
    assert not capfd.readouterr().err


def test_damage_that_makes_polars_panic_gets_a_message(tmp_path):
    data = written(lambda stream: FRAME.write_parquet(stream, compression="uncompressed"))
    (tmp_path / "t.parquet").write_bytes(data[:418] + bytes([126]) + data[419:])
    with pytest.raises(InputError, match=r"cannot read .*t\.parquet"):
        read(tmp_path / "t.parquet")


def test_a_workbook_with_odd_values_in_its_sheet_is_read_or_refused(tmp_path):
    book, rng = zipfile.ZipFile(io.BytesIO(written(FRAME.head(3).write_excel))), random.Random(0)

    def read_with(sheet):
        with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as copy:
            for name in book.namelist():
                copy.writestr(name, sheet if name.endswith("/sheet1.xml") else book.read(name))
        return read(tmp_path / "t.xlsx")

    sheet = book.read("xl/worksheets/sheet1.xml").decode()
    for value in rng.choices(list(re.finditer(r'(?<==")[^"]*|(?<=<v>)[^<]*', sheet)), k=100):
        odd = rng.choice(["", "A0", "-1", "1e999", "99999999999", "B2:A1", "e", "d", "s"])
        with suppress(InputError):
            assert len(read_with(sheet[: value.start()] + odd + sheet[value.end() :])) <= 4
