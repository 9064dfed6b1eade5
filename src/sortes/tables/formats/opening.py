"""Opening a table of any format: text, Parquet, JSON Lines, a workbook or a data frame."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from sortes.core import files
from sortes.core.errors import InputError
from sortes.tables.formats.csv import open_delimited
from sortes.tables.formats.jsonl import open_json_lines
from sortes.tables.formats.parquet import open_parquet
from sortes.tables.formats.source import Source, from_columns

_FRAME = "the table"


def open_source(data: Any, sheet: str | None) -> Source:
    if not isinstance(data, str | os.PathLike):
        return dataclasses.replace(_open_frame(data), in_memory=True)
    path = files.existing(data)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".xlsx", ".xlsm"):
        from sortes.tables.formats.xlsx import open_workbook

        return open_workbook(path, sheet)
    if sheet is not None:
        raise InputError(f"{path} is not an .xlsx workbook, so it has no sheet {sheet!r}")
    if suffix in (".parquet", ".pq"):
        return open_parquet(path)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return open_json_lines(path)
    return open_delimited(path)


def _open_frame(data: Any) -> Source:
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        if any(data.index.names):
            data = data.reset_index(drop=any(name in data for name in data.index.names))
        return from_columns(_FRAME, data.columns, lambda i: _from_pandas(data.iloc[:, i]), 0)
    try:
        if isinstance(data, pl.LazyFrame):
            data = data.collect()
        elif isinstance(data, Mapping):
            data = pl.DataFrame({str(name): cells for name, cells in data.items()}, strict=False)
        elif isinstance(data, list) and all(isinstance(row, dict) for row in data):
            data = pl.DataFrame(data, strict=False, infer_schema_length=None)
    except (pl.exceptions.PolarsError, ImportError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"cannot read the data as a table: {error}") from None
    if not isinstance(data, pl.DataFrame):
        raise InputError(
            f"a table is a path, a data frame or a dict of columns, not {type(data).__name__}"
        )
    return from_columns(_FRAME, data.columns, data.to_series, 0)


def _from_pandas(cells: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow for anything but numbers."""
    if getattr(cells.dtype, "kind", "O") == "M":
        return pl.Series(cells.dt.tz_localize(None).to_numpy("datetime64[us]"))
    if getattr(cells.dtype, "char", "O") in "?bhilqBHILQfd":
        return pl.Series(cells.to_numpy(), nan_to_null=True)
    try:
        codes, values = cells.factorize()
    except TypeError:  # lists or dicts
        codes, values = cells.map(str).factorize()
    plain = [cell if isinstance(cell, int | float) else str(cell) for cell in values.tolist()]
    return pl.Series([*plain, None], strict=False).gather(codes)
