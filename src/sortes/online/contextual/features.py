"""Users' features as columns of numbers, with categories one-hot encoded.

Features are matched by name. Those of an array are named 0, 1, 2 and so on. A column that is added
later was 0 in all the rounds before, so each kind of column is 0 for what those rounds had.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, short_repr, unknown
from sortes.core.labels import Label, Labels, from_json, to_json
from sortes.interfaces.contextual import LARGEST_FEATURE, MAX_FEATURES
from sortes.online.contextual.contexts import Batch, as_record, check_cells, is_positional
from sortes.online.contextual.values import (
    are_plain,
    as_levels,
    as_number,
    as_numbers,
    is_category,
    is_missing,
    says_nothing,
)

# A model's cost grows with the square of its columns, so further levels are left to `effects`.
ONE_HOT_LEVELS = 32

Kind = Literal["number", "level", "missing", "present", "offset"]
Level = tuple[Label, str, float]
"""A level that has no column: its feature, its name and its weight."""


class Column(NamedTuple):
    """A missing "number" takes its `origin`, and gets a column "missing" that marks it.

    A number that the first context lacked is an "offset" from its `origin`, and 0 where missing.
    Its mark is the column "present".
    """

    name: Label
    kind: Kind
    level: str | None = None
    origin: float = 0.0
    """A typical value of a number."""


class Encoded(NamedTuple):
    rows: Floats
    levels: dict[int, list[Level]]
    """By row, the levels that have no column."""


class Features:
    """A list of columns, which never changes: `including` makes a longer one."""

    def __init__(self, columns: tuple[Column, ...] = (), *, takes_new: bool = False) -> None:
        self.columns, self.takes_new = columns, takes_new
        self.numbers: dict[Label, int] = {}
        self.marks: dict[Label, int] = {}
        self.levels: dict[Label, dict[str, int]] = {}
        for index, (name, kind, level, _) in enumerate(columns):
            if level is not None:
                self.levels.setdefault(name, {})[level] = index
            else:
                (self.numbers if kind in ("number", "offset") else self.marks)[name] = index
        self.names = {column.name for column in columns}
        self.origins = np.array([c.origin if c.kind == "number" else 0.0 for c in columns], float)
        self._undecided = self.names - self.numbers.keys() - self.levels.keys()
        self._only_numbers = all(column.kind == "number" for column in columns)
        positional = self._only_numbers and all(c.name == i for i, c in enumerate(columns))
        self.array_shape = (len(columns),) if positional else None

    @classmethod
    def create(cls, batch: Batch, *, takes_new: bool = False) -> Self:
        """The features that a first batch shows. With `takes_new`, others may join them."""
        columns = (
            _first_column(name, batch, "number") or Column(name, "present")
            for name in _in_order(batch.columns)
        )
        return cls(tuple(columns), takes_new=takes_new)

    @classmethod
    def from_list(cls, saved: Any, *, takes_new: bool = False) -> Self:
        columns = tuple(map(_read_column, checks.listed("columns", saved, MAX_FEATURES)))
        features = cls(columns, takes_new=takes_new)
        _in_order(features.names)
        listed = len(features.numbers) + len(features.marks)
        if listed + sum(map(len, features.levels.values())) < len(columns):
            raise InputError("a feature is listed twice")
        for name in features.numbers.keys() & features.levels.keys():
            raise InputError(f"the feature {short_repr(name)} is both a number and a category")
        return features

    def to_list(self) -> list[dict[str, Any]]:
        return [
            {"name": to_json(name), "kind": kind, "level": level, "origin": origin}
            for name, kind, level, origin in self.columns
        ]

    def including(
        self,
        batch: Batch,
        max_columns: int = MAX_FEATURES,
        max_levels: int = ONE_HOT_LEVELS,
        closed: Collection[Label] = (),
    ) -> Self:
        """With the columns that `batch` calls for, as far as they fit.

        The commonest new levels come first. The `closed` categories get no more.
        """
        self._check_names(batch.columns, batch.positional)
        features = self._with(self._late_columns(batch), max_columns)
        marks = (
            Column(name, "missing")
            for name in features.numbers
            if name not in features.marks and np.isnan(as_numbers(name, batch)).any()
        )
        levels = (
            Column(name, "level", level)
            for name, known in features.levels.items()
            if len(known) < max_levels and name not in closed
            for level in features.new_levels(name, batch)[: max_levels - len(known)]
        )
        return features._with(chain(marks, levels), max_columns)

    def new_levels(self, name: Label, batch: Batch) -> list[str]:
        """Those of a category that have no column, the commonest first."""
        counts = Counter(chain.from_iterable(_levels(name, batch)))
        return [level for level, _ in counts.most_common() if level not in self.levels[name]]

    def encode(self, x: Any) -> tuple[list[float], Sequence[Level], bool]:
        """One context's row, its levels that have no column, and whether it calls for columns."""
        record, novel = as_record(x), False
        if record.keys() != self.names:
            self._check_names(record, is_positional(x))
            novel = self._has_new(record, record.keys() - self.names)
        numbers = list(map(record.get, self.numbers))
        plain = not self.marks and are_plain(numbers)
        if plain and self._only_numbers:
            return numbers, (), novel  # type: ignore[return-value]
        row: list[Any] = [0.0] * len(self.columns)
        if plain:
            for index, value in zip(self.numbers.values(), numbers, strict=True):
                row[index] = value
        else:
            novel |= self._encode_with_gaps(record, row)
        rare = []
        for name, known in self.levels.items():
            value = record.get(name)
            if type(value) is str and value in known:
                row[known[value]] = 1.0
                continue
            for level, weight in as_levels(name, value).items():
                if level in known:
                    row[known[level]] = weight
                else:
                    rare.append((name, level, weight))
                    novel |= len(known) < ONE_HOT_LEVELS
        return row, rare, novel

    def encode_many(self, batch: Batch) -> Encoded:
        if batch.matrix is not None and batch.matrix.shape[1:] == self.array_shape:
            rows = np.require(checks.floats("a batch", batch.matrix), requirements=["C", "A"])
            if _are_in_range(rows):
                return Encoded(rows, {})
        self._check_names(batch.columns, batch.positional)
        check_cells(batch.size, len(self.columns))
        rows, rare = np.zeros((batch.size, len(self.columns))), dict[int, list[Level]]()
        if not self._copy_whole_columns(batch, rows):
            for name, index in self.numbers.items():
                rows[:, index] = self._filled(index, as_numbers(name, batch))
        for name, index in self.marks.items():
            missing = np.array(list(map(is_missing, batch.columns.get(name, [None]))))
            rows[:, index] = missing == (self.columns[index].kind == "missing")
        for name, known in self.levels.items():
            cells = _listed(name, batch)
            indexes = np.array([known.get(c, -1) if type(c) is str else -1 for c in cells], int)
            usual = np.flatnonzero(indexes >= 0)
            rows[usual, indexes[usual]] = 1.0
            for row in np.flatnonzero(indexes < 0).tolist():
                for level, weight in as_levels(name, cells[row], batch.where(row)).items():
                    if level in known:
                        rows[row, known[level]] = weight
                    else:
                        rare.setdefault(row, []).append((name, level, weight))
        return Encoded(rows, rare)

    def _copy_whole_columns(self, batch: Batch, rows: Floats) -> bool:
        """The quick way to encode the numbers, if they came as arrays with no gaps."""
        for name, index in self.numbers.items():
            cells = batch.columns.get(name)
            if self.marks or not (type(cells) is np.ndarray and cells.dtype.kind in "biuf"):
                return False
            rows[:, index] = cells
        return _are_in_range(rows)

    def _encode_with_gaps(self, record: Mapping[Any, Any], row: list[Any]) -> bool:
        """Fill in the numbers and the marks. Returns whether they call for columns."""
        novel = bool(self._undecided) and self._has_new(record, self._undecided)
        for name, index in self.numbers.items():
            number = as_number(name, record.get(name))
            row[index] = self._filled(index, number)
            novel |= math.isnan(number) and name not in self.marks
        for name, index in self.marks.items():
            row[index] = is_missing(record.get(name)) == (self.columns[index].kind == "missing")
        return novel

    def _filled(self, index: int, values: Any) -> Any:
        """What a number's column holds for one value or an array of them, with NaN for missing."""
        _, kind, _, origin = self.columns[index]
        if kind == "offset":
            values, origin = np.clip(values - origin, -LARGEST_FEATURE, LARGEST_FEATURE), 0.0
        if isinstance(values, float):
            return origin if math.isnan(values) else values
        return np.where(np.isnan(values), origin, values)

    def _late_columns(self, batch: Batch) -> Iterator[Column]:
        for name in _in_order(batch.columns.keys() - self.numbers.keys() - self.levels.keys()):
            column = _first_column(name, batch, "offset")
            if column is not None:
                if column.kind == "offset" and name not in self.marks:
                    yield Column(name, "present")
                yield column

    def _has_new(self, record: Mapping[Any, Any], names: Collection[Any]) -> bool:
        """Whether any of these features, whose kind is not known yet, has a value."""
        batch = Batch(1, {name: [record.get(name)] for name in names})
        return bool(list(self._late_columns(batch)))

    def _with(self, added: Iterator[Column], max_columns: int) -> Self:
        columns = (*self.columns, *added)[: max(max_columns, len(self.columns))]
        if len(columns) == len(self.columns):
            return self
        return type(self)(columns, takes_new=self.takes_new)

    def _check_names(self, given: Mapping[Any, Any], positional: bool) -> None:
        if positional and given.keys() != self.names:
            if self.names == set(range(len(self.names))) and list(given) == list(range(len(given))):
                raise InputError(f"expected {len(self.names):,} features, not {len(given):,}")
            names = short_repr(sorted(self.names, key=str))
            raise InputError(f"the features have names, so give a mapping of {names}")
        for name in () if self.takes_new else given.keys() - self.names:
            raise unknown("feature", name, sorted(self.names, key=str))


def _in_order(names: Any) -> list[Label]:
    checked = Labels("feature", names).names if names else ()
    return sorted(checked, key=lambda n: (0, n) if isinstance(n, int | float) else (1, str(n)))


def _first_column(name: Label, batch: Batch, kind: Kind) -> Column | None:
    """A number of this `kind`, or a category's first level. None if the values do not tell."""
    for value in batch.columns[name]:
        if says_nothing(value):
            continue
        if not is_category(value):
            return Column(name, kind, None, float(np.nanmean(as_numbers(name, batch))))
        for level in as_levels(name, value):
            return Column(name, "level", level)
    return None


def _are_in_range(rows: Floats) -> bool:
    return bool(rows.max(initial=0) <= LARGEST_FEATURE and rows.min(initial=0) >= -LARGEST_FEATURE)


def _listed(name: Label, batch: Batch) -> Sequence[Any]:
    """A list is quicker to go through than an array, and holds Python's own strings."""
    cells: Any = batch.columns.get(name, [])
    is_text = isinstance(cells, np.ndarray) and cells.dtype.kind in "OU"
    listed: Sequence[Any] = cells.tolist() if is_text else cells
    return listed


def _levels(name: Label, batch: Batch) -> Iterator[Mapping[str, float]]:
    for row, value in enumerate(_listed(name, batch)):
        yield {value: 1.0} if type(value) is str else as_levels(name, value, batch.where(row))


def _read_column(saved: Mapping[str, Any]) -> Column:
    """Before version 3, every column was a number or a level."""
    name, level = from_json(saved["name"]), saved["level"]
    kinds = ("level",) if isinstance(level, str) else ("number", "missing", "present", "offset")
    if not isinstance(level, str | None):
        raise InputError(f"the feature {short_repr(name)} is neither a number nor a category")
    kind = checks.one_of("kind of column", saved.get("kind", kinds[0]), kinds)
    origin = checks.number("a column's origin", saved["origin"], -LARGEST_FEATURE, LARGEST_FEATURE)
    return Column(name, kind, level, origin)
