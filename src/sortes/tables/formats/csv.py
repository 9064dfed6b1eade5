"""CSV and its kin. Every cell is read as text, so that labels stay as they were typed."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from sortes.core.errors import InputError, short_repr
from sortes.tables.formats.blocks import BLOCK_BYTES, ahead, blocks, decode, sampled_blocks
from sortes.tables.formats.source import LINE, Source, is_blank
from sortes.tables.inference import column_names, header
from sortes.tables.inference.totals import TOTAL

_SEPARATORS = ",;\t|"
_HEADER_BYTES = 1 << 16
# One column more than the header names. A value here means that a row has too many cells.
_OVERFLOW = " overflow"


def open_delimited(path: Path) -> Source:
    sample = decode(path, next(blocks(path, _HEADER_BYTES), b""), 1)
    if not sample.strip():
        raise InputError(f"{path} is empty")
    marks = [mark for mark in _SEPARATORS if mark == "," or mark in sample]
    _, layout = max((_try_layout(path, sample, mark) for mark in marks), key=lambda t: t[0])
    locate = "line {}".format
    return Source(
        str(path), layout.columns, layout.batches, locate, layout.separator, sample=layout.sample
    )


@dataclass(frozen=True)
class _Layout:
    path: Path
    separator: str
    columns: list[str]
    header_lines: int

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        frames = self._frames(columns, blocks(self.path))
        return ahead(frames) if self.path.stat().st_size > BLOCK_BYTES else frames

    def sample(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return self._frames(columns, sampled_blocks(self.path))

    def _frames(self, columns: Sequence[str], texts: Iterator[bytes]) -> Iterator[pl.DataFrame]:
        line = self.header_lines + 1
        for number, block in enumerate(texts):
            if number == 0:
                block = b"".join(block.split(b"\n", self.header_lines)[self.header_lines :])
            if block:
                frame, lines = self._parse(block, columns, line)
                yield frame
                line += lines

    def _parse(self, block: bytes, columns: Sequence[str], line: int) -> tuple[pl.DataFrame, int]:
        """The rows of a block that are not blank, and its number of lines."""
        separator = re.escape(self.separator).encode()
        # Where no cell begins with a quote, one is part of a label, as in 27" screen.
        quoted = b'"' in block and re.search(rb'(?:^|[\n%b]) *"' % separator, block) is not None
        if quoted and (b' "' in block or b'" ' in block):
            block = re.sub(rb'%b +"(?!")' % separator, f'{self.separator}"'.encode(), block)
            block = re.sub(rb'"(?<!"") +(?=[\r\n%b])' % separator, b'"', block)
        frame = self._cells(block, columns, line, quoted).with_row_index(LINE, line)
        lines = block.count(b"\n") + (not block.endswith(b"\n")) if quoted else frame.height
        wanted = frame[[LINE, *columns]]
        if lines == frame.height == frame[_OVERFLOW].null_count() and not is_blank(wanted).any():
            return wanted, lines

        texts = pl.read_lines(block)[:, 0]
        if quoted:
            # A row begins on each line that is not inside a quoted cell.
            starts = texts.str.count_matches('"').cum_sum().shift(fill_value=0) % 2 == 0
            frame = frame.with_columns((starts.arg_true() + line).alias(LINE))
            texts = texts.filter(starts)
        # Analytics tools put the words "Grand total" to the right of their last column.
        totals = frame[_OVERFLOW].str.contains(TOTAL).fill_null(False)
        if (overflows := (frame[_OVERFLOW].str.strip_chars() != "") & ~totals).any():
            row = overflows.arg_true()[0]
            raise InputError(
                f"{self.path}, line {frame[LINE][row]}: more cells than the {len(self.columns)} "
                f"column names, in {short_repr(texts[row])}; quote cells with {self.separator!r}"
            )
        filled = texts.str.contains(rf'[^\s"{self.separator}]') | ~is_blank(frame)
        return frame.filter(filled & ~totals).drop(_OVERFLOW), lines

    def _cells(self, block: bytes, columns: Sequence[str], line: int, quoted: bool) -> pl.DataFrame:
        scan = pl.scan_csv(
            block,
            has_header=False,
            separator=self.separator,
            quote_char='"' if quoted else None,
            schema=dict.fromkeys([*self.columns, _OVERFLOW], pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )
        chosen = (pl.nth(self.columns.index(column)) for column in columns)
        try:
            return scan.select(_OVERFLOW, *chosen).collect()
        except pl.exceptions.PolarsError:
            # Polars names no line, so the two usual causes are looked for.
            self._refuse_stray_quote(decode(self.path, block, line), line)
            raise

    def _refuse_stray_quote(self, text: str, line: int) -> None:
        edge = f"[^\r\n{self.separator}]"
        # Each match is a whole quoted cell, or else a quote alone.
        quotes = re.finditer(rf'(?<!{edge})"[^"]*(?:""[^"]*)*"(?!{edge})|"', text)
        if stray := next((quote for quote in quotes if quote[0] == '"'), None):
            line += text.count("\n", 0, stray.start())
            raise InputError(
                f"{self.path}, line {line}: a quote is never closed, or stands inside a cell; "
                'put such a cell in quotes, and write its own as ""'
            )


def _try_layout(path: Path, sample: str, separator: str) -> tuple[tuple[int, ...], _Layout]:
    """The layout if this is the separator, and a score that is highest when it is."""
    lines = io.StringIO(sample, newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    ends = []
    with suppress(csv.Error):
        for cells in itertools.islice(reader, header.ROWS_SEARCHED):
            rows.append(cells)
            ends.append(reader.line_num)
    if not rows:
        return (-1,), _Layout(path, separator, [], 0)
    index = header.find_header(rows)
    names = rows[index]
    alike = sum(len(row) == len(names) > 1 for row in rows)
    layout = _Layout(path, separator, header.distinct_names(names), ends[index])
    return (column_names.count_known(names), alike, len(names)), layout
