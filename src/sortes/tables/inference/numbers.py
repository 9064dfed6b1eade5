"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, 2.5%, 1/3, $30, yes."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from sortes.core.arrays import Bools, Floats, Ints

_TRUTH = {"true": "1", "yes": "1", "t": "1", "y": "1", "false": "0", "no": "0", "f": "0", "n": "0"}
# Reads as a plain number, but its point may be grouping thousands.
AMBIGUOUS_POINT = r"^-?[1-9]\d{0,2}\.\d{3}$"


class Scanned(NamedTuple):
    """Cells after one quick pass: the plain ones as numbers, the few others still as text."""

    values: Floats
    """NaN where a cell is empty or odd."""
    odd_rows: Ints
    odd_texts: pl.Series


def scan(cells: pl.Series, decimal: str | None) -> Scanned:
    """`decimal` is the mark that the user gave, if any."""
    if cells.dtype != pl.String:
        return Scanned(cells.cast(pl.Float64).to_numpy(), np.empty(0, np.int64), cells.clear())
    values = cells.cast(pl.Float64, strict=False)
    odd = values.is_null() & cells.is_not_null()
    has_points = cells.str.contains(".", literal=True).any()
    if has_points and (decimal == "," or not _proves_point(cells.head(100))):
        odd |= cells.str.contains(AMBIGUOUS_POINT).fill_null(False)
    if odd.any():
        values = values.set(odd, None)
    return Scanned(values.to_numpy(), odd.arg_true().to_numpy().astype(int), cells.filter(odd))


def _proves_point(cells: pl.Series) -> bool:
    return bool((cells.str.contains(r"^-?\d*\.\d+$") & ~cells.str.contains(AMBIGUOUS_POINT)).any())


def read_as(texts: pl.Series, decimal: str) -> Floats:
    """The numbers that `texts` spell with this decimal mark; NaN where they spell none."""
    point, group = re.escape(decimal), "[ ',]" if decimal == "." else "[ '.]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    pattern = rf"^[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?$"
    tidy = (
        texts.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_many({"−": "-", "’": "'"})
        .str.replace(r"\p{Sc}", "")
        .str.strip_chars()
        .replace(_TRUTH)
    )
    scale = np.where(tidy.str.ends_with("%").to_numpy(), 100.0, 1.0)
    tidy = tidy.str.strip_suffix("%").str.strip_chars()
    digits = tidy.str.replace_all(group, "").str.replace(decimal, ".", literal=True)
    values = digits.cast(pl.Float64, strict=False).to_numpy() / scale
    values = np.where(tidy.str.contains(pattern).to_numpy(), values, np.nan)
    return np.fmin(values, _fractions(tidy) / scale) if np.isnan(values).any() else values


def _fractions(texts: pl.Series) -> Floats:
    """Only those that could be probabilities, and cannot be a day and a month such as 01/03."""
    parts = texts.str.extract_groups(r"^([1-9][0-9]*) ?/ ?([1-9][0-9]*)$").struct.unnest()
    above, below = parts.cast(pl.Float64)
    return np.where((above <= below).fill_null(False), (above / below).to_numpy(), np.nan)


def read_roughly(texts: pl.Series) -> Floats:
    """The smaller reading under either decimal mark, for telling what kind of column it is."""
    return np.asarray(np.fmin(read_as(texts, "."), read_as(texts, ",")))


def are_counts(texts: pl.Series) -> bool:
    """Whether all are whole numbers, and some is above 1."""
    whole = texts.str.contains(r"^(\d+|\d{1,3}([\s.,'’]\d{3})+)([.,]00?)?$")
    return whole.all() and not texts.str.contains(r"^[01]([.,]00?)?$").all()


def has_fraction(values: Floats) -> bool:
    return bool((np.abs(np.modf(values)[0]) > 0).any())


def evident_marks(values: Floats, texts: pl.Series) -> set[str]:
    """The decimal marks that a column cannot be read without."""
    by_point, by_comma = np.isnan(read_as(texts, ".")), np.isnan(read_as(texts, ","))
    point = (by_comma & ~by_point).any() or has_fraction(values)
    return {mark for mark, seen in ((".", point), (",", (by_point & ~by_comma).any())) if seen}


def are_ambiguous(texts: pl.Series) -> Bools:
    """Which texts spell one number with a decimal point, and another with a decimal comma."""
    grouped = texts.str.contains(r"^[^.,]*\d[.,]\d{3}\D*$").to_numpy()
    return np.asarray(grouped & (np.abs(read_as(texts, ".") - read_as(texts, ",")) > 0))


def likely_mark(text: str, separator: str, whole: bool) -> str | None:
    """The decimal mark of a column in which `text`, such as 1.234, could go either way."""
    if separator == ",":
        # Some spreadsheets save a German 40.000 between commas, and some programs write 40 so.
        return None if whole and "." in text else "."
    if whole:
        return "," if "." in text else "."
    return "." if "." in text and separator != ";" else None
