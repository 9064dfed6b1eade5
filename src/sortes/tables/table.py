"""A table that has been opened: its columns are known, and its rows are read on request."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from sortes.core import checks
from sortes.core.errors import InputError, option, short_repr, unknown
from sortes.core.roles import Roles, spoken
from sortes.core.text import spreadsheet_safe
from sortes.tables.columns import as_text, tidy
from sortes.tables.formats.opening import open_source
from sortes.tables.formats.source import LINE, SAMPLE_ROWS, Batches, Source, polars_errors, thinned
from sortes.tables.inference import column_names
from sortes.tables.reading import Request, read_rows
from sortes.tables.rows import Rows

MAX_CELLS = 10**9
_MAX_LABEL_LENGTH = 10**6
_MAX_SPARE = 200

Where = Mapping[str, Any] | Iterable[str] | None
"""{"country": "FR"}, {"country": ["FR", "DE"]} or, as on the command line, ["country=FR"]."""

_log = logging.getLogger(__name__)


def read_table(
    data: Any, *, where: Where = None, sheet: str | None = None, decimal: str | None = None
) -> "Table":
    """Open a path, a Polars or pandas frame, a dict of columns or a list of records."""
    return Table(open_source(data, sheet), conditions(where), decimal)


class Table(Roles):
    def __init__(
        self, source: Source, filters: Iterable[tuple[str, str]], decimal: str | None
    ) -> None:
        if decimal is not None:
            checks.one_of("decimal mark", decimal, (".", ","))
        if not source.columns:
            raise InputError(f"{source.name} is empty")
        super().__init__(source.name, source.columns)
        self._source, self._decimal, self.columns = source, decimal, list(source.columns)
        self._sample = pl.DataFrame()
        self.filters: dict[str, list[str]] = {}
        for column, value in filters:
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

    def _usual(self, role: str, names: Sequence[str]) -> list[str]:
        found = column_names.candidates(role, names)
        return [column for column in found if column not in self.filters] or found

    def column(self, role: str, given: str | None = None, *, advice: str = "") -> str:
        """As `optional`, for a column that the job cannot do without."""
        found = self.optional(role, given)
        if found is None:
            raise InputError(
                f"{self.name} has no {spoken(role)} column that Sortes knows by name; name one "
                f"with {option(role)}{advice}. "
                f"Its columns are {', '.join(map(repr, self.columns)):.300}"
            )
        return found

    def spare(self) -> list[str]:
        """The columns that neither a role nor a filter uses, as far as they are checked."""
        return [name for name in self.unused() if name not in self.filters][:_MAX_SPARE]

    def sample(self, columns: Sequence[str]) -> pl.DataFrame:
        """About `SAMPLE_ROWS` rows as trimmed text, in runs from all over the table. It is quick.

        What cannot be read is left for `read` to refuse.
        """
        if not set(columns) <= set(self._sample.columns):
            # It is read once, with every column that a later check may ask for.
            wanted = list(dict.fromkeys([*columns, *self.taken.values(), *self.spare()]))
            parts = [pl.DataFrame(schema=dict.fromkeys(wanted, pl.String))]
            with suppress(InputError), polars_errors(self.name):
                batches = self._filtered(self._source.sample or self._source.batches, wanted, set())
                parts += (_trimmed(thinned(batch[wanted])) for batch in batches)
            self._sample = thinned(pl.concat(parts))
            if self.filters and self._sample.height < SAMPLE_ROWS // 10:
                self._sample = self.random_rows(wanted, SAMPLE_ROWS)
        return self._sample[list(dict.fromkeys(columns))]

    def random_rows(self, columns: Sequence[str], most: int) -> pl.DataFrame:
        """As `sample`, but it reads every row, and each is as likely to be kept as any other."""
        schema = dict.fromkeys(columns, pl.String)
        kept, cutoff = pl.DataFrame(schema={**schema, LINE: pl.UInt64}), 2**64 - 1
        with suppress(InputError), polars_errors(self.name):
            for batch in self._filtered(self._source.batches, list(schema), set()):
                draws = batch[LINE].hash()
                while (pl.concat([kept[LINE], draws]) <= cutoff).sum() > most:
                    cutoff //= 2
                batch = batch.with_columns(draws).filter(draws <= cutoff)
                new = _trimmed(batch[list(schema)]).with_columns(batch[LINE])
                kept = pl.concat([kept.filter(kept[LINE] <= cutoff), new], rechunk=True)
        return kept.drop(LINE)

    def first_text(self, column: str) -> str | None:
        """The first cell of a column that is not empty, whatever the filters."""
        with polars_errors(self.name):
            cells = (
                _trimmed(b[[column]])[column].drop_nulls() for b in self._source.batches([column])
            )
            return next((texts[0] for texts in cells if len(texts)), None)

    def read(self, **request: Any) -> Rows:
        """Read the columns of a `Request`, and say which were taken for which role."""
        wanted = Request(**request)
        with polars_errors(self.name):
            rows = read_rows(self._source, self._batches, wanted, self._decimal)
        if self.taken:
            _log.info("%s", self.took())
        for column in wanted.labels:
            if pair := rows.coded[column].look_alikes():
                _log.warning(
                    "%s: %s has both %.80r and %.80r, kept apart", self.name, column, *pair
                )
        return rows

    def _filtered(
        self, batches: Batches, columns: Sequence[str], near: set[tuple[str, str]]
    ) -> Iterator[pl.DataFrame]:
        """The rows that pass the filters. Texts that nearly do join `near`."""
        for batch in batches(list(dict.fromkeys([*columns, *self.filters]))):
            for column, values in self.filters.items():
                matches, look_alikes = _matches(batch[column], values)
                batch = batch.filter(matches)
                near.update((column, text) for text in look_alikes)
            if batch.height:
                yield batch

    def _batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        kept, near = 0, set[tuple[str, str]]()
        for batch in self._filtered(self._source.batches, columns, near):
            kept += batch.height
            if kept * len({*columns, *self.filters}) > MAX_CELLS:
                raise InputError(f"{self.name}: a job may read at most {MAX_CELLS:,} cells")
            yield batch
        for column, text in sorted(near):
            _log.warning("%s: the filter leaves out rows where %s is %r", self.name, column, text)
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
        return checks.text("a name or label", str(value), _MAX_LABEL_LENGTH)
    except ValueError:  # Python does not spell out an integer of any length.
        raise InputError(f"{short_repr(value)} cannot be a name or a label") from None


def _trimmed(batch: pl.DataFrame) -> pl.DataFrame:
    """Null where a cell is empty, or of a type that has no text."""
    texts = dict.fromkeys(batch.columns, pl.Series(dtype=pl.String).clear(batch.height))
    for cells in batch:
        with suppress(InputError):
            texts[cells.name] = as_text(cells)
    trimmed = pl.all().str.strip_chars()
    return pl.DataFrame(texts).select(pl.when(trimmed != "").then(trimmed).name.keep())


def _matches(cells: pl.Series, values: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    """Which cells are among `values`, and the texts that would be but for their case or a .0."""
    texts = as_text(cells).fill_null("")
    distinct = texts.unique()
    wanted = tidy(pl.Series([*values, *map(spreadsheet_safe, values)]))
    exact = (tidied := tidy(distinct)).is_in(wanted.implode())
    own, others = (names.str.to_lowercase().str.strip_suffix(".0") for names in (tidied, wanted))
    near = own.is_in(others.implode()) & ~exact
    return texts.is_in(distinct.filter(exact).implode()), distinct.filter(near)
