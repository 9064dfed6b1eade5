"""The columns that a job has read, as arrays that remember the line of each row."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError
from sortes.core.labels import Label
from sortes.tables.formats.source import Source

_NAMES_COMPARED = 1000
_NUMBER, _DATE = re.compile(r"-?\d+(\.\d+)?"), re.compile(r"\d{4}-\d\d")
_WHOLE = re.compile(r"(-?\d+\.0)?")


def plain_spelling(name: Label) -> str:
    """Without its case, its letters' width, or a last . or .0."""
    return unicodedata.normalize("NFKC", str(name)).casefold().removesuffix(".0").rstrip(".")


class Categorical(NamedTuple):
    """A column of labels: row i holds `names[codes[i]]`. Names come in order of appearance."""

    names: list[Label]
    codes: NDArray[np.int32]

    def equal_to(self, name: Label) -> Bools:
        return np.array([own == name for own in self.names])[self.codes]

    def one_hot(self, max_levels: int, min_count: int = 1) -> Bools:
        """A column of indicators for each of the commonest names. An empty column gives none."""
        counts = np.bincount(self.codes) * (self.names != [""])
        commonest = np.argsort(-counts, kind="stable")[:max_levels]
        return np.asarray(self.codes[:, None] == commonest[counts[commonest] >= min_count])

    def in_order(self) -> "Categorical":
        """With names that are all numbers, or all ISO dates, sorted. Others keep their order."""
        texts = [str(name) for name in self.names]
        if all(map(_NUMBER.fullmatch, texts)):
            return self.sorted_by([float(text) for text in texts])
        return self.sorted_by(texts) if all(map(_DATE.match, texts)) else self

    def sorted_by(self, keys: ArrayLike) -> "Categorical":
        order = np.argsort(keys, kind="stable")
        if (np.diff(order) > 0).all():
            return self
        return Categorical(
            [self.names[i] for i in order], order.argsort().astype(np.int32)[self.codes]
        )

    def spelled_as(self, other: "Categorical") -> "Categorical":
        """With 7.0 as 7, unless `other` spells it so too. pandas saves gappy integers that way."""
        known = {str(name) for name in other.names}
        texts = [str(name) for name in self.names]
        if not known.isdisjoint(filter(None, texts)) or not all(map(_WHOLE.fullmatch, texts)):
            return self
        return Categorical([text.removesuffix(".0") for text in texts], self.codes)

    def look_alikes(self) -> tuple[Label, Label] | None:
        """Two names that have the same `plain_spelling`."""
        seen: dict[str, Label] = {}
        for name in (name for name in self.names[:_NAMES_COMPARED] if isinstance(name, str)):
            if seen.setdefault(plain := plain_spelling(name), name) != name:
                return name, seen[plain]
        return None

    def keep(self, mask: Bools | Ints) -> "Categorical":
        codes = self.codes[mask]
        used = np.bincount(codes, minlength=len(self.names)) > 0
        names = [name for name, is_used in zip(self.names, used, strict=True) if is_used]
        return Categorical(names, (used.cumsum(dtype=np.int32) - 1)[codes])


class Merged(NamedTuple):
    """What each row stands for, where rows were aggregated over a column of numbers."""

    repeats: Floats
    sum_sq_dev: Floats
    lowest: Floats
    highest: Floats
    """The extremes are NaN where the numbers were all equal."""


@dataclass(frozen=True)
class Rows:
    source: Source
    lines: NDArray[np.uint32]
    coded: dict[str, Categorical]
    """An empty cell has the name ""."""
    values: dict[str, Floats]
    """NaN where a cell is empty."""
    ids: NDArray[np.uint64] | None = None
    """A hash of each row's id. None unless some id is repeated."""
    event_ids: NDArray[np.uint64] | None = None
    merged: Merged | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def count(self, mask: Bools) -> int:
        """How many of the table's own rows these stand for."""
        return int(mask.sum() if self.merged is None else self.merged.repeats[mask].sum())

    def labels(self, column: str) -> Categorical:
        """A column that was read as labels, with no cell empty."""
        coded = self.coded[column]
        if "" in coded.names:
            raise self.error(int(coded.equal_to("").argmax()), f"{column} is empty")
        return coded

    def numbers(
        self,
        column: str,
        low: float = -MAX_REWARD,
        high: float = MAX_REWARD,
        *,
        whole: bool = False,
    ) -> Floats:
        """A column that was read as numbers or counts, with every cell in [low, high]."""
        values = self.values[column]
        if not (values.min() >= low and values.max() <= high):
            self.require(~np.isnan(values), column, "must be a number")
            self.require(values >= low, column, f"must be at least {low:g}")
            self.require(values <= high, column, f"must be at most {high:g}")
        if whole:
            self.require(values == np.trunc(values), column, "must be a whole number")
        return values

    def feature(self, column: str) -> Floats | Categorical:
        """A column that was read as a feature: numbers with NaN for gaps, or else categories."""
        return self.values[column] if column in self.values else self.coded[column]

    def require(self, holds: Bools, column: str, rule: str) -> None:
        """Refuse the first row that breaks a rule about a column of numbers."""
        if not holds.all():
            row = int(holds.argmin())
            value = self.values[column][row]
            shown = "an empty cell or NaN" if math.isnan(value) else f"{value:.15g}"
            raise self.error(row, f"{column} {rule}, not {shown}")

    def locate(self, row: int) -> str:
        return self.source.locate(int(self.lines[row]))

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.source.name}, {self.locate(row)}: {cause}")

    def keep(self, mask: Bools | Ints) -> "Rows":
        coded = {column: cells.keep(mask) for column, cells in self.coded.items()}
        values = {column: cells[mask] for column, cells in self.values.items()}
        ids, event_ids = (None if x is None else x[mask] for x in (self.ids, self.event_ids))
        merged = self.merged and Merged(*(part[mask] for part in self.merged))
        return Rows(self.source, self.lines[mask], coded, values, ids, event_ids, merged)
