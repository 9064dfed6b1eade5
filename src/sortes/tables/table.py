"""A table that has been opened: its columns are known, and its rows are read on request."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from sortes.core import checks
from sortes.core.errors import InputError, short_repr, unknown
from sortes.core.text import spreadsheet_safe
from sortes.tables.aggregate import REPEATS, SQUARES, condensed
from sortes.tables.columns import FeatureColumn, LabelColumn, NumberColumn, as_text, tidy
from sortes.tables.formats.opening import open_source
from sortes.tables.formats.source import LINE, Source
from sortes.tables.inference import column_names
from sortes.tables.inference.dates import to_the_minute
from sortes.tables.inference.totals import without_totals
from sortes.tables.rows import Rows

MAX_CELLS = 10**9
_LONGEST_LABEL = 10**6

Where = Mapping[str, Any] | Iterable[str] | None
"""{"country": "FR"}, {"country": ["FR", "DE"]} or, as on the command line, ["country=FR"]."""
Gathering = LabelColumn | NumberColumn | FeatureColumn

_log = logging.getLogger(__name__)


def read_table(
    data: Any, *, where: Where = None, sheet: str | None = None, decimal: str | None = None
) -> "Table":
    """Open a path, a Polars or pandas frame, a dict of columns or a list of records."""
    if decimal is not None:
        checks.one_of("decimal mark", decimal, (".", ","))
    if sheet is not None:
        checks.text("sheet", sheet)
    with _reading(data if isinstance(data, str | os.PathLike) else "the table"):
        return Table(open_source(data, sheet), where, decimal)


class Table:
    def __init__(self, source: Source, where: Where, decimal: str | None) -> None:
        if not source.columns:
            raise InputError(f"{source.name} is empty")
        self._source, self._decimal = source, decimal
        self.name, self.columns = source.name, list(source.columns)
        self.taken: dict[str, str] = {}
        """The column that each role has been given."""
        self.filters: dict[str, list[str]] = {}
        for column, value in conditions(where):
            self.filters.setdefault(self.named(column), []).append(value)

    def named(self, name: Any) -> str:
        """The column that a user means by `name`, whatever its case."""
        if (text := spelled(name)) in self.columns:
            return text
        key = column_names.key(text)
        alike = [column for column in self.columns if column_names.key(column) == key]
        if len(alike) != 1:
            raise unknown("column", name, self.columns)
        return alike[0]

    def all_named(self, names: Any) -> list[str]:
        """`named` for a list of names, one name, or None."""
        listed = [] if names is None else checks.one_or_several("columns", names)
        return list(dict.fromkeys(map(self.named, listed)))

    def by_role(self, given: Mapping[str, Any]) -> dict[str, str]:
        """`named` for the roles that a user has given a column."""
        return {role: self.named(name) for role, name in given.items() if name is not None}

    def candidates(self, role: str) -> list[str]:
        """The columns, not yet taken, that have a usual name for `role`."""
        free = [column for column in self.columns if column not in self.taken.values()]
        found = column_names.candidates(role, free)
        return [column for column in found if column not in self.filters] or found

    def optional(self, role: str, given: str | None = None) -> str | None:
        """The column `given`, or else the only one with a usual name for `role`, if any."""
        found = self.candidates(role) if given is None else [self.named(given)]
        if len(found) > 1:
            raise InputError(
                f"{self.name}: the {_spoken(role)} could be in {' or '.join(map(repr, found))}; "
                f"say which with {_flag(role)}"
            )
        for other, column in self.taken.items():
            if found == [column] and other != role:
                raise InputError(
                    f"{column!r} cannot be both the {_spoken(other)} and the {_spoken(role)}"
                )
        if found:
            self.taken[role] = found[0]
        return next(iter(found), None)

    def column(self, role: str, given: str | None = None) -> str:
        """As `optional`, for a column that the job cannot do without."""
        found = self.optional(role, given)
        if found is None:
            raise InputError(
                f"{self.name} has no {_spoken(role)} column that Sortes knows by name; name one "
                f"with {_flag(role)}. Its columns are {', '.join(map(repr, self.columns)):.300}"
            )
        return found

    def read(
        self,
        *,
        labels: Sequence[str] = (),
        numbers: Sequence[str] = (),
        counts: Sequence[str] = (),
        features: Sequence[str] = (),
        times: Sequence[str] = (),
        condense: str | None = None,
    ) -> Rows:
        """Read these columns in one pass, and say which were taken for which role.

        `counts` are numbers in which 1.234 more likely means a thousand. `features` become numbers
        where every cell is one, and labels otherwise. `times` are labels in which a
        timestamp is cut to its minute. Rows that differ only in the number `condense` may be
        merged, with its mean in their place.
        """
        in_memory, decimal = self._source.in_memory, self._decimal
        coded = {name: LabelColumn(in_memory=in_memory) for name in (*labels, *times)}
        numeric = {n: NumberColumn(n, decimal, whole=n in counts) for n in (*numbers, *counts)}
        either = {n: FeatureColumn(n, decimal, in_memory=in_memory) for n in features}
        rows = self._fill([*coded.items(), *numeric.items(), *either.items()], times, condense)

        for column in numeric.values():
            column.gather()
        marks = set().union(*(column.marks for column in numeric.values()))
        rows.values.update((name, column.finish(rows, marks)) for name, column in numeric.items())
        # A feature may only look like numbers, so its marks say nothing of the columns above.
        settled = {name: feature.settle() for name, feature in either.items()}
        measured = {n: column for n, column in settled.items() if isinstance(column, NumberColumn)}
        marks = marks or set().union(*(column.marks for column in measured.values()))
        rows.values.update((name, column.finish(rows, marks)) for name, column in measured.items())
        coded |= {n: column for n, column in settled.items() if isinstance(column, LabelColumn)}
        rows.coded.update((name, column.finish()) for name, column in coded.items())

        rows = without_totals(rows, counts, numbers)
        self._tell(rows, labels)
        return rows

    def _fill(
        self, columns: Sequence[tuple[str, Gathering]], times: Sequence[str], condense: str | None
    ) -> Rows:
        """Hand each column its cells. The rows that come back know only their places."""
        places = []
        for batch in self._batches([name for name, _ in columns]):
            batch = batch.with_columns(to_the_minute(batch[name]) for name in times)
            if condense:
                batch = condensed(batch, condense, self._decimal)
            places.append(batch[[LINE, REPEATS, SQUARES] if condense else [LINE]])
            for name, column in columns:
                column.add(batch[name])
        lines, *merged = pl.concat(places)
        sizes = (column.cast(pl.Float64).to_numpy() for column in merged)
        return Rows(self._source, lines.to_numpy(), {}, {}, *sizes)

    def _tell(self, rows: Rows, labels: Sequence[str]) -> None:
        if self.taken:
            took = (f"{column!r} as {_spoken(role)}" for role, column in self.taken.items())
            _log.info("%s: took %s", self.name, ", ".join(took))
        for column in labels:
            if pair := rows.coded[column].look_alikes():
                _log.warning(
                    "%s: %s has both %.80r and %.80r, kept apart", self.name, column, *pair
                )

    def _batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """The rows that pass the filters."""
        wanted = list(dict.fromkeys([*columns, *self.filters]))
        kept = 0
        with _reading(self.name):
            for batch in self._source.batches(wanted):
                for column, values in self.filters.items():
                    batch = batch.filter(_is_among(batch[column], values))
                kept += batch.height
                if kept * len(wanted) > MAX_CELLS:
                    raise InputError(f"{self.name}: a job may read at most {MAX_CELLS:,} cells")
                yield batch
        if not kept:
            tests = (f"{column} is {' or '.join(v)}" for column, v in self.filters.items())
            where = f" where {' and '.join(tests):.300}" if self.filters else ""
            raise InputError(f"{self.name} has no rows{where}")


def conditions(where: Where) -> Iterator[tuple[str, str]]:
    """Each column with each text that is wanted in it."""
    if isinstance(where, Mapping):
        for column, wanted in where.items():
            for value in checks.one_or_several("values in a filter", wanted):
                is_truth = isinstance(value, bool | np.bool_)
                yield column, str(value).lower() if is_truth else spelled(value)
                if isinstance(value, float) and value.is_integer():
                    yield column, str(int(value))
    elif where is not None:
        for condition in checks.one_or_several("filters", where):
            column, equals, value = spelled(condition).partition("=")
            if not equals:
                raise InputError(f"a filter is written COLUMN=VALUE, not {short_repr(condition)}")
            yield column, value


def spelled(value: Any) -> str:
    """What a user gave for a name or a label, as the text that a table would hold."""
    try:
        return checks.text("a name or label", str(value), _LONGEST_LABEL)
    except ValueError:  # Python does not spell out an integer of any length.
        raise InputError(f"{short_repr(value)} cannot be a name or a label") from None


def _is_among(cells: pl.Series, values: Sequence[str]) -> pl.Series:
    texts = as_text(cells).fill_null("")
    distinct = texts.unique()
    wanted = tidy(pl.Series([*values, *map(spreadsheet_safe, values)]))
    return texts.is_in(distinct.filter(tidy(distinct).is_in(wanted.implode())).implode())


@contextmanager
def _reading(name: Any) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot read {name!s:.200}: {cause:.300}") from None


def _spoken(role: str) -> str:
    return role.replace("_", " ")


def _flag(role: str) -> str:
    return f"--{role.replace('_', '-')}"
