"""Parquet files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from sortes.tables.formats.source import LINE, Source
from sortes.tables.inference.header import distinct_names

_ROWS_PER_BATCH = 1 << 20


def open_parquet(path: Path) -> Source:
    # Without this, Polars refuses a whole file for a time zone such as +05:30, as pandas writes.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    scan = pl.scan_parquet(path, glob=False)
    names = distinct_names(scan.collect_schema().names())

    def batches(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        chosen = scan.select(pl.nth(names.index(column)).alias(column) for column in columns)
        for start in range(0, scan.select(pl.len()).collect().item(), _ROWS_PER_BATCH):
            batch = chosen.slice(start, _ROWS_PER_BATCH).collect()
            yield pl.DataFrame(list(map(_without_offset, batch))).with_row_index(LINE, start + 1)

    return Source(str(path), names, batches)


def _without_offset(cells: pl.Series) -> pl.Series:
    """Times in UTC, if their zone is an offset, which Polars cannot print."""
    kind = cells.dtype
    if isinstance(kind, pl.Datetime) and ":" in (kind.time_zone or ""):
        return cells.to_physical().cast(pl.Datetime(kind.time_unit))
    return cells
