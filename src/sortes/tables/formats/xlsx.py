"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from sortes.core.errors import InputError, unknown
from sortes.tables.formats.source import Source, from_columns, mixed
from sortes.tables.inference import column_names, header
from sortes.tables.inference.numbers import AMBIGUOUS_POINT

MAX_BYTES = 1 << 30
MAX_CELLS = 5 * 10**7
# A sheet states its last used cell near its start, as in <dimension ref="A1:D20"/>.
_LAST_CELL = re.compile(rb"""dimension ref=["'](?:[$\w]+:)?\$?([A-Z]{1,7})\$?(\d{1,12})""")
_OPENING_BYTES = 1 << 14
# zipfile raises each of these for some damage.
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError


def open_workbook(path: Path, sheet: str | None) -> dict[str, Source]:
    """The sheet that is named, or else each one that holds a table."""
    with _workbook_errors(path):
        _require_small(path)
        book = fastexcel.read_excel(path)
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        sheets = [_Sheet(path, book, name) for name in ([sheet] if sheet else book.sheet_names)]
    filled = [sheet for sheet in sheets if sheet.top]
    if not filled:
        raise InputError(f"{path} is empty")
    tables = [sheet for sheet in filled if max(map(column_names.count_known, sheet.top)) >= 2]
    return {sheet.name: sheet.source() for sheet in tables or filled}


def _require_small(path: Path) -> None:
    """fastexcel takes memory for every cell up to a sheet's last, and aborts if there is none."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to over 1 GB; export the sheet as CSV")
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            with archive.open(name) as part:
                last = _LAST_CELL.search(part.read(_OPENING_BYTES))
            letters, row = last.groups() if last else (b"A", b"1")
            column = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
            if column * int(row) > MAX_CELLS:
                raise InputError(
                    f"{path} has a sheet that reaches to the cell {(letters + row).decode()}, and "
                    f"the limit is {MAX_CELLS:,} cells; delete the rows and columns beyond the "
                    "table, or copy the table to a new workbook"
                )


class _Sheet:
    """fastexcel gives a column one type, and a cell has its own. So each type is asked for."""

    def __init__(self, path: Path, book: Any, name: str) -> None:
        self._path, self._book, self.name = path, book, name
        self._texts = self._load("string")
        self.top = self._texts.head(header.ROWS_SEARCHED).fill_null("").rows()

    def source(self) -> Source:
        index = header.find_header(self.top)

        def fetch(indices: Sequence[int]) -> list[pl.Series]:
            return [cells.slice(index + 1) for cells in self._columns(list(indices))]

        return from_columns(str(self._path), self.top[index], fetch, first_row=index + 2)

    def _columns(self, indices: list[int]) -> Iterator[pl.Series]:
        names = [self._texts.columns[index] for index in indices]
        with _workbook_errors(self._path):
            floats = self._load("float")
            # Text such as 1.234 is also given as a float, but only a number as a boolean.
            ambiguous = [n for n in names if self._texts[n].str.contains(AMBIGUOUS_POINT).any()]
            booleans = self._load("boolean") if ambiguous else pl.DataFrame()
        for name in names:
            numbers = floats[name]
            if name in ambiguous:
                numbers = numbers.set(booleans[name].is_null(), None)
            yield mixed(_without_midnights(self._texts[name]), numbers)

    def _load(self, dtype: str) -> pl.DataFrame:
        sheet = self._book.load_sheet(self.name, header_row=None, skip_rows=0, dtypes=dtype)
        return pl.DataFrame(sheet)


def _without_midnights(texts: pl.Series) -> pl.Series:
    """A column of dates as the sheet shows them. Every date comes with a time."""
    midnights = texts.str.ends_with(" 00:00:00")
    are_dates = midnights.any() and (midnights == texts.str.contains(r"\d:\d\d")).all()
    return texts.str.strip_suffix(" 00:00:00") if are_dates else texts


@contextmanager
def _workbook_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_ZIP_ERRORS, fastexcel.FastExcelError) as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None
