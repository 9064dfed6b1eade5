"""Merging the rows of a batch that differ only in one number, so that a long log stays small."""

import polars as pl

from sortes.core.checks import MAX_REWARD
from sortes.tables.formats.source import LINE
from sortes.tables.inference import numbers

REPEATS, SUM_SQ_DEV = " repeats", " sum_sq_dev"


def aggregated(batch: pl.DataFrame, column: str, decimal: str | None) -> pl.DataFrame:
    """One row for many, with the first line, the count, and the mean and spread of `column`."""
    keys = [name for name in batch.columns if name not in (LINE, column)]
    first = {LINE: pl.col(LINE).min(), REPEATS: pl.len()}
    values = _fractions(batch[column], decimal)
    if values is None:
        # Only equal cells are merged, so each is still read, and refused, as it was typed.
        groups = batch.lazy().group_by(*keys, column)
        merged = groups.agg(**first).with_columns(**{SUM_SQ_DEV: 0.0})
    else:
        number = pl.nth(batch.get_column_index(column))
        spread = {SUM_SQ_DEV: number.var(ddof=0) * pl.len()}
        groups = batch.with_columns(values).lazy().group_by(keys)
        merged = groups.agg(number.mean(), **first, **spread)
    return merged.sort(LINE).collect(engine="streaming")


def _fractions(cells: pl.Series, decimal: str | None) -> pl.Series | None:
    """The numbers, if all are plain and some have a fraction: such cells are seldom equal."""
    if not (cells.dtype.is_float() or (cells.dtype == pl.String and decimal != ",")):
        return None
    if not numbers.has_fraction(numbers.scan(cells.head(1000), decimal).values):
        return None
    values = cells.cast(pl.Float64, strict=False)
    plain = not values.has_nulls() and (values.abs() <= MAX_REWARD).all()
    return values if plain else None
