"""Parquet files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from sortes.tables.formats.source import LINE, Source, windows
from sortes.tables.inference.header import distinct_names

_ROWS_PER_BATCH = 1 << 20


def open_parquet(path: Path) -> Source:
    # Without this, Polars refuses a whole file for a time zone such as +05:30, as pandas writes.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    scan = pl.scan_parquet(path, glob=False)
    names = distinct_names(scan.collect_schema().names())

    def frames(
        parts: Callable[[int], Iterable[slice]], columns: Sequence[str]
    ) -> Iterator[pl.DataFrame]:
        chosen = scan.select(pl.nth(names.index(column)).alias(column) for column in columns)
        for rows in parts(scan.select(pl.len()).collect().item()):
            batch = pl.DataFrame(list(map(_without_offset, chosen[rows].collect())))
            yield batch.with_row_index(LINE, rows.start + 1)

    return Source(str(path), names, partial(frames, _in_turn), sample=partial(frames, windows))


def _in_turn(height: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_PER_BATCH) for start in range(0, height, _ROWS_PER_BATCH))


def _without_offset(cells: pl.Series) -> pl.Series:
    """Times in UTC, if their zone is an offset, which Polars cannot print."""
    kind = cells.dtype
    if isinstance(kind, pl.Datetime) and ":" in (kind.time_zone or ""):
        return cells.to_physical().cast(pl.Datetime(kind.time_unit))
    return cells
