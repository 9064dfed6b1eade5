"""CSV and its kin. Every cell is read as text, so that labels stay as they were typed."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from sortes.core.errors import InputError, short_repr
from sortes.tables.formats.blocks import blocks, decode
from sortes.tables.formats.source import LINE, Source, is_blank
from sortes.tables.inference import column_names, header

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 1 << 16
# One column more than the header names. A value here means that a row has too many cells.
_OVERFLOW = " overflow"


def open_delimited(path: Path) -> Source:
    sample = decode(path, next(blocks(path, _SAMPLE_BYTES), b""), 1)
    if not sample.strip():
        raise InputError(f"{path} is empty")
    _, layout = max((_try_layout(path, sample, mark) for mark in _SEPARATORS), key=lambda t: t[0])
    return Source(str(path), layout.columns, layout.batches, "line", layout.separator)


@dataclass(frozen=True)
class _Layout:
    path: Path
    separator: str
    columns: list[str]
    header_lines: int

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        line = self.header_lines + 1
        for number, block in enumerate(blocks(self.path)):
            if number == 0:
                block = b"".join(block.split(b"\n", self.header_lines)[self.header_lines :])
            frame, lines = self._parse(block, columns, line)
            yield frame
            line += lines

    def _parse(self, block: bytes, columns: Sequence[str], line: int) -> tuple[pl.DataFrame, int]:
        """The rows of a block that are not blank, and its number of lines."""
        quoted = b'"' in block
        with suppress(pl.exceptions.PolarsError):
            frame = (
                pl.scan_csv(
                    block,
                    has_header=False,
                    separator=self.separator,
                    schema=dict.fromkeys([*self.columns, _OVERFLOW], pl.String),
                    missing_columns="insert",
                )
                .select(pl.col(_OVERFLOW), *(pl.nth(self.columns.index(c)) for c in columns))
                .collect()
            )
            lines = block.count(b"\n") + (not block.endswith(b"\n")) if quoted else frame.height
            padded = quoted and f'{self.separator} "'.encode() in block
            if lines == frame.height == frame[_OVERFLOW].null_count() and not padded:
                frame = frame.drop(_OVERFLOW).with_row_index(LINE, line)
                if is_blank(frame).any():
                    filled = rf'[^\s"{self.separator}]'
                    frame = frame.filter(pl.read_lines(block)[:, 0].str.contains(filled))
                return frame, lines
        return self._parse_slowly(block, columns, line)

    def _parse_slowly(
        self, block: bytes, columns: Sequence[str], line: int
    ) -> tuple[pl.DataFrame, int]:
        """Python's reader takes stray quotes and cells of many lines, and knows its place."""
        reader = _reader(decode(self.path, block, line), self.separator, strict=True)
        width, places = len(self.columns), [self.columns.index(column) for column in columns]
        records, lines = [], 0
        try:
            for cells in reader:
                if "".join(cells[width:]).strip():
                    raise csv.Error(
                        f"{len(cells)} cells under {width} column names, in "
                        f"{short_repr(self.separator.join(cells))}; "
                        f"quote cells with {self.separator!r}"
                    )
                if "".join(cells).strip():
                    cells += [""] * (width - len(cells))
                    records.append([line + lines, *(cells[place] or None for place in places)])
                lines = reader.line_num
        except csv.Error as error:
            cause = str(error).replace("unexpected end of data", "a quote is never closed")
            raise InputError(f"{self.path}, line {line + lines}: {cause}") from None
        schema = {LINE: pl.UInt32} | dict.fromkeys(columns, pl.String)
        return pl.DataFrame(records, schema, orient="row"), lines


def _try_layout(path: Path, sample: str, separator: str) -> tuple[tuple[int, ...], _Layout]:
    """The layout if this is the separator, and a score that is highest when it is."""
    reader = _reader(sample, separator, strict=False)
    rows: list[list[str]] = []
    ends = []
    with suppress(csv.Error):
        for cells in itertools.islice(reader, header.ROWS_SEARCHED):
            rows.append(cells)
            ends.append(reader.line_num)
    if not rows:
        return (-1,), _Layout(path, separator, [], 0)
    place = header.find_header(rows)
    names = rows[place]
    alike = sum(len(row) == len(names) > 1 for row in rows)
    layout = _Layout(path, separator, header.distinct_names(names), ends[place])
    return (column_names.count_known(names), alike, len(names)), layout


def _reader(text: str, separator: str, strict: bool) -> Any:
    lines = io.StringIO(text, newline="\n")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
