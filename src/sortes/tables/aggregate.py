"""Merging the rows of a batch that differ only in one number, so that a long log stays small."""

import math

import polars as pl

from sortes.core.checks import MAX_REWARD
from sortes.tables.formats.source import LINE
from sortes.tables.inference import numbers
from sortes.tables.inference.sentinels import SENTINELS

MERGED = " repeats", " sum_sq_dev", " lowest", " highest"
"""The columns that say what a row stands for, as `rows.Merged` has them."""
_KEY, _NUMBER = " key", " number"
_CELLS_SAMPLED = 10_000


def can_average(cells: pl.Series, decimal: str | None) -> bool:
    """Whether the first cells have plain fractions, which are seldom equal."""
    if not (cells.dtype.is_float() or (cells.dtype == pl.String and decimal != ",")):
        return False
    return numbers.has_fraction(numbers.scan(cells.head(_CELLS_SAMPLED), decimal).values)


def aggregated(batch: pl.DataFrame, column: str, average: bool) -> pl.DataFrame:
    """One row for many, with the first line, the count, and the mean and spread of `column`.

    Without `average`, only rows that are equal in `column` too are merged.
    """
    repeats, sum_sq_dev, lowest, highest = MERGED
    values = _plain_numbers(batch[column]) if average else None
    figures = {LINE: pl.col(LINE).min(), repeats: pl.len()}
    if values is None:
        # Only equal cells are merged, so each is still read, and refused, as it was typed.
        keys = batch.drop(LINE)
        figures |= {sum_sq_dev: pl.lit(0.0), lowest: pl.lit(math.nan), highest: pl.lit(math.nan)}
    else:
        keys, number = batch.drop(LINE, column), pl.col(_NUMBER)
        figures |= {sum_sq_dev: number.var(ddof=0) * pl.len(), column: number.mean()}
        figures |= {lowest: number.min(), highest: number.max()}
    # Grouping by one hash of the keys is far quicker than by the keys.
    rows = pl.LazyFrame({_KEY: keys.hash_rows(), _NUMBER: values}).with_row_index(LINE)
    merged = rows.group_by(_KEY).agg(**figures).sort(LINE).collect(engine="streaming")
    return batch[merged[LINE]].with_columns(merged.drop(_KEY, LINE))


def _plain_numbers(cells: pl.Series) -> pl.Series | None:
    if not (cells.dtype.is_float() or cells.dtype == pl.String):
        return None
    values = cells.cast(pl.Float64, strict=False)
    if values.has_nulls():
        return None
    # A number that may be refused must not vanish in a mean.
    lowest, highest = values.to_numpy().min(), values.to_numpy().max()
    in_range = -MAX_REWARD <= lowest <= highest <= MAX_REWARD
    return values if in_range and SENTINELS.isdisjoint((lowest, highest)) else None
