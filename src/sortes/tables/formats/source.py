"""What every format gives the reader."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from sortes.tables.inference.header import distinct_names

# Column names are trimmed, so this cannot be one of them.
LINE = " line"


@dataclass(frozen=True)
class Source:
    name: str
    columns: Sequence[str]
    batches: Callable[[Sequence[str]], Iterator[pl.DataFrame]]
    """The given columns and LINE, some rows at a time."""
    unit: str = "row"
    """What LINE counts."""
    separator: str = ""
    """A comma here means that a point in a number is the decimal mark."""
    in_memory: bool = False
    """Whether it came as a data frame, whose integer labels stay integers."""


def is_blank(frame: pl.DataFrame) -> pl.Series:
    """Which rows have nothing in any column but LINE."""
    blank = pl.repeat(True, frame.height, eager=True)
    for cells in frame.drop(LINE):
        # Whitespace sorts before "!", and comparing is far quicker than stripping.
        if cells.dtype == pl.String and (cells < "!").any():
            cells = cells.str.strip_chars().replace("", None)
        blank &= cells.is_null()
        if not blank.any():
            break
    return blank


def from_columns(
    name: str, names: Sequence[object], fetch: Callable[[int], pl.Series], first_row: int
) -> Source:
    """A table that is already in memory, whose columns `fetch` gives by number."""
    columns = distinct_names(names)

    def frame(wanted: Sequence[str]) -> pl.DataFrame:
        chosen = pl.DataFrame({column: fetch(columns.index(column)) for column in wanted})
        return chosen.with_row_index(LINE, first_row)

    def batches(wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
        rows = frame(wanted)
        yield rows.filter(~is_blank(frame(columns))) if is_blank(rows).any() else rows

    return Source(name, columns, batches)
