"""Excel workbooks."""

import logging
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import fastexcel

from sortes.core.errors import InputError, unknown
from sortes.tables.formats.source import Source, from_columns
from sortes.tables.inference import column_names, header

MAX_BYTES = 1 << 30
MAX_CELLS = 5 * 10**7
# The place of a row, or of a cell beyond Z999999. The others are many, and cannot be too far.
_PLACE = re.compile(rb' r="(?![A-Z]\d{1,6}")([A-Z]{0,9})(\d{1,20})"')
# zipfile raises each of these for some damaged header.
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError

# It warns of every empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def open_workbook(path: Path, sheet: str | None) -> Source:
    try:
        _require_small(path)
        book = fastexcel.read_excel(path)
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        tops = {name: _top_rows(book, name) for name in ([sheet] if sheet else book.sheet_names)}
        sheet = _sheet_with_table(path, tops)
        place = header.find_header(tops[sheet])
        body = book.load_sheet(sheet, header_row=None, skip_rows=place + 1, schema_sample_rows=None)
        frame = body.to_polars()
    except (*_DAMAGE, fastexcel.FastExcelError) as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None
    return from_columns(str(path), tops[sheet][place], frame.to_series, first_row=place + 2)


def _require_small(path: Path) -> None:
    """A sheet is loaded whole, out to its furthest cell, whatever size it claims to have."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to over 1 GB; export the sheet as CSV")
        for name in archive.namelist():
            with archive.open(name) as part:
                letters, row = _furthest_cell(part)
            width = sum((ord(c) - ord("A") + 1) * 26**i for i, c in enumerate(letters[::-1]))
            if width * row > MAX_CELLS:
                raise InputError(
                    f"{path} has a sheet that reaches {letters}{row}; export it as CSV"
                )


def _furthest_cell(part: IO[bytes]) -> tuple[str, int]:
    column, row = b"Z", 0
    while places := part.read(1 << 22):
        for letters, digits in _PLACE.findall(places):
            row = max(row, int(digits))
            if len(letters) > 1:
                column = max(column, letters, key=lambda name: (len(name), name))
    return column.decode(), row


def _top_rows(book: Any, sheet: str) -> list[tuple[str, ...]]:
    top = book.load_sheet(
        sheet, header_row=None, skip_rows=0, n_rows=header.ROWS_SEARCHED, dtypes="string"
    )
    return list(top.to_polars().fill_null("").iter_rows())


def _sheet_with_table(path: Path, tops: Mapping[str, Sequence[Sequence[str]]]) -> str:
    filled = [sheet for sheet, rows in tops.items() if rows]
    tables = [
        sheet for sheet in filled if max(map(column_names.count_known, tops[sheet])) >= 2
    ] or filled
    if not tables:
        raise InputError(f"{path} is empty")
    if len(tables) > 1:
        raise InputError(f"{path} has the sheets {', '.join(tables)}; pick one with --sheet")
    return tables[0]
