"""What every result and report can do: become a data frame, and show as a table in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import fields
from html import escape
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from sortes.core import text

if TYPE_CHECKING:
    import polars as pl

_NOTEBOOK_ROWS = 60


class Report(ABC):
    """A subclass gives its columns, and the words that belong above and below them."""

    @abstractmethod
    def _columns(self) -> Mapping[str, Any]:
        """Each column's values by its name, as a list or an array."""

    def _heading(self) -> str:
        return ""

    def _notes(self) -> Sequence[str]:
        """The verdict and the warnings, which a reader of the table must not miss."""
        return ()

    def to_frame(self) -> "pl.DataFrame":
        """The table as a Polars data frame, whose `to_pandas()` gives one of pandas."""
        import polars as pl

        columns = {name: _of_one_type(values) for name, values in self._columns().items()}
        return pl.DataFrame(columns, strict=False)

    def _repr_html_(self) -> str:
        columns = self._columns()
        rows = islice(zip(*columns.values(), strict=True), _NOTEBOOK_ROWS)
        body = "".join(_row("td", row) for row in rows)
        hidden = max(map(len, columns.values()), default=0) - _NOTEBOOK_ROWS
        more = [f"... and {hidden:,} more rows; to_frame() has them all"] if hidden > 0 else []
        table = f"<table><thead>{_row('th', list(columns))}</thead><tbody>{body}</tbody></table>"
        # The classes keep a notebook from reading dollar signs in labels as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{_paragraphs([self._heading()])}'
            f"{table}{_paragraphs([*more, *self._notes()])}</div>"
        )


def columns_of(rows: Sequence[Any], row_type: type[Any]) -> dict[str, list[Any]]:
    """A column for each field of some dataclass rows."""
    return {field.name: [getattr(row, field.name) for row in rows] for field in fields(row_type)}


def _of_one_type(values: Any) -> Any:
    """A column of labels may mix numbers, text and tuples. It is then written as text."""
    if str(getattr(values, "dtype", "object")) != "object":
        return values
    plain = [_plain(value) for value in values]
    if all(isinstance(value, Real | None) for value in plain):
        return plain
    return [None if value is None else str(value) for value in plain]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _row(tag: str, values: Sequence[Any]) -> str:
    cells = (f"<{tag}>{escape(text.cell(_plain(value)))}</{tag}>" for value in values)
    return f"<tr>{''.join(cells)}</tr>"


def _paragraphs(lines: Sequence[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines if line)
