"""The shapes that contexts come in: arrays, sparse rows, lists, mappings and data frames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortes.core.errors import InputError, short_repr
from sortes.interfaces.contextual import MAX_FEATURES
from sortes.online.validation import MAX_BATCH

MAX_CELLS = 2**28


@dataclass(frozen=True)
class Batch:
    """Some contexts, a column at a time."""

    size: int
    columns: Mapping[Any, Any]
    matrix: NDArray[Any] | None = None
    """The whole of it, where it came as an array of numbers."""
    positional: bool = False

    def __post_init__(self) -> None:
        _check_size(self.size, len(self.columns))

    def where(self, row: int) -> str:
        return f"row {row}: " if self.size > 1 else ""


def as_record(x: Any) -> Mapping[Any, Any]:
    """One context, by name."""
    if type(x) is dict or (isinstance(x, Mapping) and not _is_sparse(x)):
        return x
    if x is None:
        return {}
    if hasattr(x, "columns") or _is_sparse(x):
        batch = as_batch(x)
        if batch.size != 1:
            raise InputError(f"a context is one row, and this one has {batch.size:,}")
        return {name: values[0] for name, values in batch.columns.items()}
    if hasattr(x, "items"):
        return _distinct(x.items())
    if _is_row(x):
        _check_size(1, len(x))
        return dict(enumerate(x))
    given = f"an array of shape {x.shape}" if isinstance(x, np.ndarray) else short_repr(x)
    raise InputError(f"a context is a one-dimensional array, a list or a mapping, not {given}")


def as_batch(contexts: Any) -> Batch:
    """A matrix, a data frame, a mapping of columns, or a sequence of contexts."""
    if _is_sparse(contexts):
        return _sparse_batch(contexts)
    if isinstance(contexts, np.ndarray) and contexts.ndim == 2:
        _check_size(*contexts.shape)
        cells = _unmasked(contexts)
        matrix = cells if cells.dtype.kind in "biuf" else None
        return Batch(len(cells), dict(enumerate(cells.T)), matrix, True)
    if hasattr(contexts, "columns"):
        columns = _distinct((name, contexts[name]) for name in contexts.columns)
        return Batch(len(contexts), {name: _cells(cells) for name, cells in columns.items()})
    if isinstance(contexts, Mapping):
        sizes = {len(cells) if _is_row(cells) else -1 for cells in contexts.values()}
        if len(sizes) != 1 or -1 in sizes:
            raise InputError("a mapping of many contexts must hold columns of one length")
        return Batch(sizes.pop(), {name: _cells(cells) for name, cells in contexts.items()})
    if not _is_row(contexts):
        raise InputError(f"expected a matrix, a data frame or a list, not {short_repr(contexts)}")
    _check_size(len(contexts), 0)
    records = [as_record(x) for x in contexts]
    names = dict.fromkeys(chain.from_iterable(records))
    _check_size(len(records), len(names))
    columns = {name: [record.get(name) for record in records] for name in names}
    positional = any(map(is_positional, contexts))
    for row, record in enumerate(records if positional else ()):
        if len(record) != len(names):
            raise InputError(f"row {row} has {len(record):,} features, and others {len(names):,}")
    return Batch(len(records), columns, positional=positional)


def is_positional(x: Any) -> bool:
    """Whether a context gives its features by position, so that none can be left out."""
    return not hasattr(x, "items") and not hasattr(x, "columns")


def level_name(value: Any) -> str:
    """10.0 is the level 10, since pandas turns whole numbers into floats beside a gap."""
    if isinstance(value, str):
        return str.__str__(value)  # The text that an enum's member equals, not its name.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"a batch may hold at most {MAX_CELLS:,} numbers; split it")


def _is_sparse(x: Any) -> bool:
    return hasattr(x, "tocsr")


def _sparse_batch(given: Any) -> Batch:
    """Rows too wide for a column each are one category, whose levels are their column numbers."""
    matrix = given.reshape(-1, given.shape[-1]).tocsr(copy=True)
    rows, width = matrix.shape
    if width <= MAX_FEATURES:
        _check_size(rows, width)
        return as_batch(matrix.toarray())
    _check_size(rows, 1)
    matrix.sum_duplicates()
    levels, weights = list(map(str, matrix.indices.tolist())), matrix.data.tolist()
    cells = [
        dict(zip(levels[start:stop], weights[start:stop], strict=True))
        for start, stop in pairwise(matrix.indptr.tolist())
    ]
    return Batch(rows, {f"{width} sparse columns": cells}, positional=True)


def _check_size(rows: int, features: int) -> None:
    if features > MAX_FEATURES:
        raise InputError(f"there may be at most {MAX_FEATURES:,} features")
    if rows > MAX_BATCH:
        raise InputError(f"a batch may hold at most {MAX_BATCH:,} contexts; split it")
    check_cells(rows, features)


def _is_row(values: Any) -> bool:
    if isinstance(values, Sequence):
        return not isinstance(values, str | bytes)
    return len(getattr(values, "shape", ())) == 1


def _cells(column: Any) -> Any:
    if isinstance(column, Sequence):
        return column
    kind = type(getattr(column, "dtype", None)).__name__
    if kind in ("List", "Array", "Struct"):
        return column.to_list()  # NumPy would make a matrix of Polars' lists of one length.
    if kind == "CategoricalDtype":  # In pandas, even numbers are names there.
        coded = getattr(column, "cat", column)
        return np.array([*map(level_name, coded.categories), None], object)[coded.codes]
    # Polars takes 15 times as long to answer np.asarray.
    return column.to_numpy() if hasattr(column, "to_numpy") else _unmasked(column)


def _unmasked(array: Any) -> NDArray[Any]:
    """A masked entry is missing."""
    return np.array(array.tolist(), object) if hasattr(array, "filled") else np.asarray(array)


def _distinct(items: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    record = {}
    for name, value in items:
        if name in record:
            raise InputError(f"the feature {short_repr(name)} is listed twice")
        record[name] = value
    return record
