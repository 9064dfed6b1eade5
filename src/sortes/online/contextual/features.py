"""Users' features as columns of numbers: one for each number, and one for each level of a category.

Features are matched by name. Those of an array are named 0, 1, 2 and so on.
"""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, short_repr, unknown
from sortes.core.labels import Label, Labels
from sortes.interfaces.contextual import LARGEST_FEATURE, MAX_FEATURES, MAX_LEVELS
from sortes.online.contextual.contexts import Batch, as_record
from sortes.online.rewards import as_float

MAX_CELLS = 2**28
_PLAIN = frozenset({float, int, bool, np.float64, np.float32, np.int64})
_log = logging.getLogger(__name__)


class Column(NamedTuple):
    name: Label
    level: str | None
    """None for a number."""
    origin: float = 0.0
    """A typical value of a number."""


class Features:
    """A list of columns, which never changes: `including` makes a longer one."""

    def __init__(self, columns: tuple[Column, ...] = ()) -> None:
        self.columns = columns
        self.numbers: dict[Label, int] = {}
        self.levels: dict[Label, dict[str, int]] = {}
        for place, (name, level, _) in enumerate(columns):
            if level is None:
                self.numbers[name] = place
            else:
                self.levels.setdefault(name, {})[level] = place
        self.names = {*self.numbers, *self.levels}
        positional = all(c.name == i and c.level is None for i, c in enumerate(columns))
        self._array_shape = (len(columns),) if positional else None

    @classmethod
    def of(cls, batch: Batch) -> Self:
        """The features that a first batch shows: text makes a category."""
        columns = []
        for name in sorted(_names(batch.columns), key=lambda name: (isinstance(name, str), name)):
            values = batch.columns[name]
            if isinstance(values[0], str):
                columns.append(Column(name, str(values[0])))
            else:
                columns.append(Column(name, None, float(_numbers(name, values, batch).mean())))
        return cls(tuple(columns))

    @classmethod
    def from_list(cls, saved: Any) -> Self:
        columns = tuple(Column(**column) for column in saved)
        features = cls(columns)
        _names(features.names)
        for name, level, origin in columns:
            _number(name, origin)
            if level is not None and (not isinstance(level, str) or name in features.numbers):
                raise InputError(
                    f"the feature {short_repr(name)} is neither a number nor a category"
                )
        if len({column[:2] for column in columns}) < len(columns):
            raise InputError("a feature is listed twice")
        return features

    def to_list(self) -> list[dict[str, Any]]:
        return [column._asdict() for column in self.columns]

    def including(self, batch: Batch, most: int = MAX_FEATURES) -> Self:
        """With a column for each new level in `batch`, the commonest first, while there is room."""
        self._match(batch.columns)
        columns = list(self.columns)
        for name, known in self.levels.items():
            room = max(min(MAX_LEVELS - len(known), most - len(columns)), 0)
            if room:
                counts = Counter(_levels(name, batch.columns[name], batch))
                new = [level for level, _ in counts.most_common() if level not in known]
                columns += (Column(name, level) for level in new[:room])
                if len(new) >= room:
                    _log.info("No room for more levels of %r: any others count as one.", name)
        return self if len(columns) == len(self.columns) else type(self)(tuple(columns))

    def copy_plain(self, x: Any, out: Floats) -> bool:
        """The quick way to encode an array or a list of numbers, whose sizes it does not check."""
        if type(x) is np.ndarray:
            plain = x.shape == self._array_shape and x.dtype.kind in "biuf"
        else:
            plain = type(x) is list and (len(x),) == self._array_shape and _are_plain(x)
        if plain:
            out[...] = x
        return plain

    def encode(self, x: Any) -> tuple[list[float], bool]:
        """One context as a row, and whether it has a level with no column."""
        record = as_record(x)
        self._match(record)
        numbers = [record[name] for name in self.numbers]
        if not _are_plain(numbers):
            numbers = list(map(_number, self.numbers, numbers))
        if not self.levels:
            return numbers, False
        row, novel = [0.0] * len(self.columns), False
        for place, number in zip(self.numbers.values(), numbers, strict=True):
            row[place] = number
        for name, known in self.levels.items():
            found = known.get(_level(name, record[name]))
            if found is None:
                novel = True
            else:
                row[found] = 1.0
        return row, novel

    def encode_many(self, batch: Batch) -> Floats:
        if batch.matrix is not None and batch.matrix.shape[1:] == self._array_shape:
            rows = np.require(checks.floats("a batch", batch.matrix), requirements=["C", "A"])
            if _all_within(rows):
                return rows
        self._match(batch.columns)
        if batch.size * len(self.columns) > MAX_CELLS:
            raise InputError(f"a batch may hold at most {MAX_CELLS:,} numbers; split it")
        rows = np.zeros((batch.size, len(self.columns)))
        for name, place in self.numbers.items():
            rows[:, place] = _numbers(name, batch.columns[name], batch)
        for name, known in self.levels.items():
            levels = _levels(name, batch.columns[name], batch)
            places = np.fromiter((known.get(level, -1) for level in levels), np.int64)
            rows[places >= 0, places[places >= 0]] = 1.0
        return rows

    def _match(self, given: Mapping[Any, Any]) -> None:
        if given.keys() == self.names:
            return
        if list(given) == list(range(len(given))):
            if self.names == set(range(len(self.names))):
                raise InputError(f"expected {len(self.names):,} features, not {len(given):,}")
            names = short_repr(sorted(self.names, key=str))
            raise InputError(f"the features have names, so give a mapping of {names}")
        for name in given.keys() - self.names:
            raise unknown("feature", name, sorted(self.names, key=str))
        raise InputError(
            f"the feature {short_repr(min(self.names - given.keys(), key=str))} is missing"
        )


def _are_plain(values: list[Any]) -> bool:
    """Whether all are numbers of the usual types, and surely in range."""
    try:
        return _PLAIN.issuperset(map(type, values)) and math.hypot(*values) <= LARGEST_FEATURE
    except OverflowError:
        return False


def _all_within(rows: Floats) -> bool:
    return bool(rows.max(initial=0) <= LARGEST_FEATURE and rows.min(initial=0) >= -LARGEST_FEATURE)


def _names(names: Any) -> tuple[Label, ...]:
    return Labels("feature", names).names if names else ()


def _number(name: Label, value: Any, where: str = "") -> float:
    if abs(number := as_float(value)) <= LARGEST_FEATURE:
        return number
    raise InputError(
        f"{where}the feature {short_repr(name)} must be a finite number of size at most "
        f"{LARGEST_FEATURE:g}, not {short_repr(value)}"
    )


def _level(name: Label, value: Any, where: str = "") -> str:
    if isinstance(value, str) or (
        isinstance(value, Integral) and abs(int(value)) <= LARGEST_FEATURE
    ):
        return str(value)
    raise InputError(
        f"{where}the feature {short_repr(name)} is a category, so it must be text, "
        f"not {short_repr(value)}"
    )


def _numbers(name: Label, values: Any, batch: Batch) -> Floats:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        numbers = values.astype(np.float64)
        if (np.abs(numbers) <= LARGEST_FEATURE).all():
            return numbers
    return np.array([_number(name, value, batch.where(i)) for i, value in enumerate(values)])


def _levels(name: Label, values: Any, batch: Batch) -> Iterator[str]:
    for i, value in enumerate(values):
        yield value if type(value) is str else _level(name, value, batch.where(i))
