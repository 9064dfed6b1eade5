"""Dates and times as labels: few enough to count, and in the order of the calendar."""

import re

import numpy as np
import polars as pl

from sortes.core.arrays import Ints
from sortes.tables.columns import as_text
from sortes.tables.rows import Categorical

# An ISO time, seconds or less since 1970, or a spreadsheet's count of days, up to its minute.
_MINUTE = re.compile(r"\d{4}-\d\d-\d\d.\d\d:\d\d|1\d{7}(?=\d\d(\d{3})*(\.|$))|\d{5}\.\d{3}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SECONDS = r"(\d:\d\d):\d\d(?:[.,]\d+)?"
_CLOCK = r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})\s*(?<half>[ap]m)?(?:[ a-z]*[-+]\d\d:?\d\d)?"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# The indices of the year, the month and the day.
_ORDERS = (0, 1, 2), (2, 1, 0), (2, 0, 1)


def to_the_minute(cells: pl.Series) -> pl.Series:
    """Timestamps without their seconds, so that few are distinct. Other labels are unchanged."""
    if cells.dtype == pl.Datetime:
        return cells.dt.epoch("s") // 60
    texts = as_text(cells)
    first = next(iter(texts.head(100).drop_nulls()), "")
    if minute := _MINUTE.match(first):
        return texts.str.slice(0, minute.end())
    return texts.str.replace(_SECONDS, "$1") if ":" in first else texts


def in_time_order(periods: Categorical) -> Categorical | None:
    """Numbers, dates and times sorted; None for other labels."""
    names = [str(name) for name in periods.names]
    if all(map(_ISO_DATE.fullmatch, names)):
        return periods.sorted_by(names)
    texts = pl.Series(names).str.to_lowercase()
    numbers = texts.cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        return periods.sorted_by(numbers)
    days = _days(texts.str.replace(_CLOCK, " "))
    if days is None or not texts.str.contains("[0-9]").all():
        return None
    hour, minute, half = texts.str.extract_groups(_CLOCK).struct.unnest()
    hours = hour.cast(pl.Int64).fill_null(0).to_numpy()
    hours = np.where(half.is_null(), hours, hours % 12 + 12 * half.eq_missing("pm").to_numpy())
    return periods.sorted_by((24 * days + hours) * 60 + minute.cast(pl.Int64).fill_null(0))


def _days(dates: pl.Series) -> Ints | None:
    """A rising number for each date. Of 01/02/03's readings, that with the dates closest is taken.

    Only neighbours in time are looked for, so a wrong reading that keeps them close does no harm.
    """
    numbered = dates.str.replace_many(_MONTHS, [f" {month} " for month in range(1, 13)])
    parts = numbered.str.extract_all(r"[0-9]{1,4}").cast(pl.List(pl.Int64))
    lengths = parts.list.len()
    if lengths.n_unique() > 1 or lengths[0] > 3:
        return None
    fields = [parts.list.get(i, null_on_oob=True).fill_null(1).to_numpy() for i in range(3)]
    readings: list[Ints] = [
        (12 * fields[year] + fields[month]) * 31 + fields[day]
        for year, month, day in _ORDERS
        if fields[month].max() <= 12 and fields[day].max() <= 31
    ]
    return min(readings, key=np.ptp, default=None)
