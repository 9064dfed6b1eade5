"""Merging the rows of a batch that differ only in one number, so that a long log stays small."""

import math

import polars as pl

from sortes.core.checks import MAX_REWARD
from sortes.tables.formats.source import LINE
from sortes.tables.inference import numbers

MERGED = " repeats", " sum_sq_dev", " lowest", " highest"
"""The columns that say what a row stands for, as `rows.Merged` has them."""
_KEY, _NUMBER = " key", " number"


def aggregated(
    batch: pl.DataFrame, column: str, decimal: str | None, average: bool
) -> pl.DataFrame:
    """One row for many, with the first line, the count, and the mean and spread of `column`.

    Without `average`, only rows that are equal in `column` too are merged.
    """
    repeats, sum_sq_dev, lowest, highest = MERGED
    values = _fractions(batch[column], decimal) if average else None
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


def _fractions(cells: pl.Series, decimal: str | None) -> pl.Series | None:
    """The numbers, if all are plain and some have a fraction: such cells are seldom equal."""
    if not (cells.dtype.is_float() or (cells.dtype == pl.String and decimal != ",")):
        return None
    if not numbers.has_fraction(numbers.scan(cells.head(1000), decimal).values):
        return None
    values = cells.cast(pl.Float64, strict=False)
    # The sum is not finite if any cell is not.
    plain = not values.has_nulls() and values.abs().sum() <= MAX_REWARD
    return values if plain else None
