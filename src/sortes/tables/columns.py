"""Building a column from its batches, compactly: four bytes per label, eight per number."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option, short_repr
from sortes.core.labels import Label
from sortes.core.text import from_spreadsheet
from sortes.tables.formats.source import is_mixed
from sortes.tables.inference import numbers
from sortes.tables.rows import Categorical, Rows

MISSING = ["", "na", "n/a", "nan", "null", "none", "?", "#n/a", "\\n"]
"""How people and programs write a missing value, in lower case."""


class NotANumberError(InputError):
    """A cell in a column of numbers holds other text. A job may know a remedy to add."""

    def __init__(self, message: str, column: str = "", text: str = "") -> None:
        super().__init__(message)
        self.column, self.text = column, text


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as a spreadsheet would show them: 7.0 is 7."""
    if is_mixed(cells):
        return cells.struct["text"].alias(cells.name)
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise InputError(f"the column {cells.name} holds {cells.dtype}, not labels or numbers")
    return cells.cast(pl.String)


def tidy(texts: pl.Series) -> pl.Series:
    """Labels without the differences that nobody can see."""
    return texts.fill_null("").str.normalize("NFC").str.replace_all("\xa0", " ").str.strip_chars()


class LabelColumn:
    def __init__(self, *, in_memory: bool) -> None:
        self._in_memory = in_memory
        self._type = pl.Categorical(pl.Categories.random())
        self._parts: list[pl.Series] = []

    def add(self, cells: pl.Series) -> None:
        keep_integers = self._in_memory and cells.dtype.is_integer() and not cells.has_nulls()
        self._parts.append(cells if keep_integers else as_text(cells).cast(self._type))

    def finish(self) -> Categorical:
        cells = pl.concat(self._parts, rechunk=True)
        self._parts.clear()
        if cells.dtype.is_integer():
            distinct = cells.unique(maintain_order=True)
            codes = cells.replace_strict(distinct, range(len(distinct)), return_dtype=pl.Int32)
            return Categorical(distinct.to_list(), codes.to_numpy())
        if cells.has_nulls():
            cells = cells.fill_null("")
        distinct = cells.unique(maintain_order=True)
        names, indices = self._merged(tidy(distinct.cast(pl.String)))
        stored = distinct.to_physical().to_numpy()
        if (stored == indices).all():
            return Categorical(names, cells.to_physical().to_numpy().view(np.int32))
        recode = np.zeros(stored.max() + 1, np.int32)
        recode[stored] = indices
        return Categorical(names, pl.Series(recode).gather(cells.to_physical()).to_numpy())

    def _merged(self, texts: pl.Series) -> tuple[list[Label], Ints]:
        """The names that remain distinct, and the index of each text among them."""
        if not self._in_memory and (guarded := texts.str.starts_with("'")).any():
            texts.scatter(guarded.arg_true(), list(map(from_spreadsheet, texts.filter(guarded))))
        names = texts.unique(maintain_order=True)
        if len(names) == len(texts):
            return names.to_list(), np.arange(len(names))
        return names.to_list(), texts.replace_strict(names, range(len(names))).to_numpy()


class NumberColumn:
    """`whole` is for counts, `decimal` is the user's mark, and `gaps` are texts that mean NaN."""

    def __init__(
        self, name: str, decimal: str | None, *, whole: bool = False, gaps: Sequence[str] = ("",)
    ) -> None:
        self._name, self._decimal, self._whole, self._gaps = name, decimal, whole, gaps
        self._parts: list[numbers.Scanned] = []
        self._typed: list[tuple[int, Floats]] = []
        self._length = 0

    def add(self, cells: pl.Series) -> None:
        if is_mixed(cells):
            # Cells that are numbers are kept aside, since they prove no decimal mark.
            texts, values = cells.struct.unnest()
            self._typed.append((self._length, values.to_numpy()))
            cells = texts.set(values.is_not_null(), None)
        typed = cells.dtype.is_numeric() or cells.dtype == pl.Boolean
        part = numbers.scan(cells if typed else as_text(cells), self._decimal)
        texts = part.odd_texts.cast(pl.String).cast(pl.Categorical)
        self._parts.append(numbers.Scanned(part.values, part.odd_rows + self._length, texts))
        self._length += len(cells)

    def gather(self) -> None:
        """Join the batches. `marks` are then the decimal marks that this column proves."""
        values, rows, texts = zip(*self._parts, strict=True)
        self._parts.clear()
        self._values: Floats = np.concatenate(values)
        self._odd_rows = np.concatenate(rows)
        self._texts, self.marks = pl.Series(dtype=pl.String), set[str]()
        if self._odd_rows.size:
            odd = pl.concat(texts)
            distinct = odd.unique(maintain_order=True)
            self._texts = distinct.cast(pl.String)
            codes = odd.to_physical().replace_strict(distinct.to_physical(), range(len(distinct)))
            self._odd_codes = codes.to_numpy()
            self.marks = numbers.evident_marks(self._values, self._texts)
        for start, typed in self._typed:
            np.copyto(self._values[start : start + typed.size], typed, where=~np.isnan(typed))

    def holds_measurements(self) -> bool:
        """Whether some cell is a number, and each is a gap or a finite number in digits."""
        texts = self._texts.filter(~self._are_gaps())
        if len(self.marks) > 1 or not texts.str.contains(r"\d").all():
            return False
        if np.isinf(self._values).any() or (texts.is_empty() and np.isnan(self._values).all()):
            return False
        return any(np.isfinite(numbers.read_as(texts, mark)).all() for mark in self.marks or ".")

    def finish(self, rows: Rows, table_marks: set[str]) -> Floats:
        """The numbers. `table_marks` are the decimal marks that the other columns prove."""
        if len(self._texts):
            read = numbers.read_as(self._texts, self._decimal_mark(rows, table_marks))
            bad = np.isnan(read) & ~self._are_gaps()
            if bad.any():
                code = int(bad.argmax())
                error = self._error(rows, code, "must be a number, not {}")
                raise NotANumberError(str(error), self._name, self._texts[code])
            signs = self._texts.str.extract(r"(\p{Sc})")
            firsts = (signs.is_first_distinct() & signs.is_not_null()).arg_true()
            if len(firsts) > 1:
                raise self._error(rows, firsts[1], "has {}, and another currency above it")
            self._values[self._odd_rows] = read[self._odd_codes]
        return self._values

    def _are_gaps(self) -> Bools:
        return tidy(self._texts).str.to_lowercase().is_in(self._gaps).to_numpy()

    def _decimal_mark(self, rows: Rows, table_marks: set[str]) -> str:
        ambiguous = numbers.are_ambiguous(self._texts)
        if not ambiguous.any():
            return "," if self.marks == {","} else "."
        first = int(ambiguous.argmax())
        if self._decimal and self.marks - {self._decimal}:
            cause = f"has {{}}, but other cells in it contradict {option('decimal', self._decimal)}"
            raise self._error(rows, first, cause)
        if self.marks:
            return max(self.marks)  # With both, a cell with a decimal comma will be refused.
        mark = self._decimal or (min(table_marks) if len(table_marks) == 1 else None)
        mark = mark or numbers.likely_mark(self._texts[first], rows.source.separator, self._whole)
        if mark is None:
            cause = "has {}, which could be thousands or decimals; say which with " + option(
                "decimal"
            )
            raise self._error(rows, first, cause)
        return mark

    def _error(self, rows: Rows, code: int, cause: str) -> InputError:
        row = self._odd_rows[(self._odd_codes == code).argmax()]
        return rows.error(row, f"{self._name} {cause.format(short_repr(self._texts[code]))}")


class FeatureColumn:
    """Numbers if every cell is one or marks a gap, and otherwise labels."""

    def __init__(self, name: str, decimal: str | None, *, in_memory: bool) -> None:
        self._numbers = NumberColumn(name, decimal, gaps=MISSING)
        self._labels = LabelColumn(in_memory=in_memory)
        self._parts: list[pl.Series] = []

    def add(self, cells: pl.Series) -> None:
        self._parts.append(as_text(cells) if cells.dtype == pl.Boolean else cells)

    def infer_type(self) -> LabelColumn | NumberColumn:
        cells = pl.concat(self._parts)
        self._parts.clear()
        self._numbers.add(cells)
        self._numbers.gather()
        if self._numbers.holds_measurements():
            return self._numbers
        self._labels.add(cells)
        return self._labels
