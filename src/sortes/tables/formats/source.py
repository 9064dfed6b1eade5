"""What every format gives the reader."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from sortes.core.errors import InputError
from sortes.tables.inference.header import distinct_names

# Column names are trimmed, so this cannot be one of them.
LINE = " line"
SAMPLE_ROWS, _WINDOWS = 10_000, 25
# Arrays of this length stay in the cache, and their memory is used again.
_ROWS_PER_BATCH = 1 << 19

Batches = Callable[[Sequence[str]], Iterator[pl.DataFrame]]
Frame = TypeVar("Frame", pl.DataFrame, pl.Series)


@dataclass(frozen=True)
class Source:
    name: str
    columns: Sequence[str]
    batches: Batches
    """The given columns and LINE, some rows at a time."""
    locate: Callable[[int], str] = "row {}".format
    """Where a user finds the row that has this number in LINE."""
    separator: str = ""
    """A comma here means that a point in a number is the decimal mark."""
    in_memory: bool = False
    """Whether it came as a data frame, whose integer labels stay integers."""
    sample: Batches | None = None
    """As `batches`, but quicker where only windows of rows from all over the table are wanted."""


def windows(height: int) -> list[slice]:
    """The rows of a sample. They are spread out, since a table may be sorted by any column.

    They come in runs, since the rows of one user tend to be neighbours.
    """
    if height <= SAMPLE_ROWS:
        return [slice(0, height)]
    length = SAMPLE_ROWS // _WINDOWS
    starts = (index * (height - length) // (_WINDOWS - 1) for index in range(_WINDOWS))
    return [slice(start, start + length) for start in starts]


def thinned(frame: Frame) -> Frame:
    return pl.concat(frame[rows] for rows in windows(len(frame)))


@contextmanager
def polars_errors(name: Any) -> Iterator[None]:
    """Turn what Polars raises on a file that it cannot read into an `InputError`."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot read {name!s:.200}: {cause:.300}") from None


def mixed(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column in which only some cells are numbers, which must not be read again from text.

    `texts` shows every cell. `numbers` is null except in the cells that are numbers.
    """
    cell = pl.struct(text=texts, number=numbers.cast(pl.Float64))
    return pl.select(pl.when(texts.is_not_null()).then(cell)).to_series()


def is_mixed(cells: pl.Series) -> bool:
    return cells.dtype == pl.Struct({"text": pl.String, "number": pl.Float64})


def is_blank(frame: pl.DataFrame) -> pl.Series:
    """Which rows have nothing in any column but LINE."""
    blank = pl.Series([True]).new_from_index(0, frame.height)
    for cells in (cells for cells in frame if cells.name != LINE):
        cells = cells.struct["text"] if is_mixed(cells) else cells
        # Whitespace sorts before "!", and comparing is far quicker than stripping.
        if cells.dtype == pl.String and (cells < "!").any():
            cells = cells.str.strip_chars().replace("", None)
        blank &= cells.is_null()
        if not blank.any():
            break
    return blank


def from_columns(
    name: str,
    names: Sequence[object],
    fetch: Callable[[Sequence[int]], Sequence[pl.Series]],
    first_row: int,
) -> Source:
    """A table that is read whole, whose columns `fetch` gives by index."""
    columns = distinct_names(names)

    def frame(wanted: Sequence[str]) -> pl.DataFrame:
        cells = fetch([columns.index(column) for column in wanted])
        return pl.DataFrame(dict(zip(wanted, cells, strict=True))).with_row_index(LINE, first_row)

    def batches(wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
        rows = frame(wanted)
        rows = rows.filter(~is_blank(frame(columns))) if is_blank(rows).any() else rows
        yield from rows.iter_slices(_ROWS_PER_BATCH)

    return Source(name, columns, batches)
