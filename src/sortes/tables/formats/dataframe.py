"""Tables from Python: a Polars or pandas data frame, a dict of columns, or a list of records."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from sortes.core.errors import InputError
from sortes.tables.formats.source import Source, from_columns, mixed, thinned, windows

NAME = "the table"


def open_frame(data: Any) -> Source:
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        if any(data.index.names):
            data = data.reset_index(drop=any(name in data for name in data.index.names))
        rows = np.r_[*windows(len(data))]
        sample = _source(data.columns, lambda index: _from_pandas(data.iloc[rows, index]))
        whole = _source(data.columns, lambda index: _from_pandas(data.iloc[:, index]))
        return dataclasses.replace(whole, sample=sample.batches)
    if isinstance(data, list) and all(isinstance(row, dict) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    try:
        if isinstance(data, pl.LazyFrame):
            data = data.collect()
        elif isinstance(data, Mapping):
            data = pl.DataFrame({str(name): _column(cells) for name, cells in data.items()})
    except (pl.exceptions.PolarsError, ImportError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"cannot read the data as a table: {error}") from None
    if not isinstance(data, pl.DataFrame):
        raise InputError(
            f"a table is a path, a data frame or a dict of columns, not {type(data).__name__}"
        )
    sample = _source(data.columns, lambda index: thinned(data.to_series(index)))
    return dataclasses.replace(_source(data.columns, data.to_series), sample=sample.batches)


def _source(names: Sequence[object], column: Callable[[int], pl.Series]) -> Source:
    source = from_columns(NAME, names, lambda indices: list(map(column, indices)), first_row=0)
    return dataclasses.replace(source, in_memory=True)


def _column(cells: Any) -> Any:
    if type(cells).__module__.startswith("pandas") and hasattr(cells, "factorize"):
        return _from_pandas(cells)
    boxed = isinstance(cells, np.ndarray) and cells.dtype == object and cells.ndim == 1
    return _from_objects(list(cells)) if boxed or isinstance(cells, list | tuple) else cells


def _from_objects(cells: list[Any]) -> pl.Series:
    """Polars would convert every cell to the type of the first, and so cut 19.99 to 19."""
    types = set(map(type, cells)) - {type(None)}
    if len(types) <= 1 or not any(issubclass(kind, Number | np.bool_) for kind in types):
        return pl.Series(cells, strict=False)
    cells = [cell.item() if isinstance(cell, np.number | np.bool_) else cell for cell in cells]
    if all(cell is None or isinstance(cell, int) for cell in cells):
        return pl.Series(cells, strict=False)
    floats = [float(cell) if isinstance(cell, Number) else None for cell in cells]  # type: ignore[arg-type]
    numbers = pl.Series(floats, dtype=pl.Float64).fill_nan(None)
    texts = [None if isinstance(cell, Number | None) else str(cell) for cell in cells]
    if not any(texts):
        return numbers
    shown = numbers.cast(pl.String).str.strip_suffix(".0")
    return mixed(shown.fill_null(pl.Series(texts)), numbers)


def _from_pandas(cells: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow for anything but numbers."""
    if getattr(cells.dtype, "kind", "O") == "M":
        return pl.Series(getattr(cells, "dt", cells).tz_localize(None).to_numpy("datetime64[us]"))
    if getattr(cells.dtype, "char", "O") in "?bhilqBHILQfd":
        return pl.Series(cells.to_numpy(), nan_to_null=True)
    try:
        codes, values = cells.factorize()
    except TypeError:  # Lists and dicts cannot be hashed.
        codes, values = cells.map(str).factorize()
    plain = [cell if isinstance(cell, Number) else str(cell) for cell in values.tolist()]
    return _from_objects([*plain, None]).gather(codes)
