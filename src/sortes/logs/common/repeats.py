"""Signs that a row is not exactly one event: an id that comes twice, or a column of weights."""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Ints
from sortes.core.errors import InputError, option
from sortes.logs.common.grouping import Codes, group_ids
from sortes.tables import Rows, Table

NONE = "none"
"""Given for a column, it says that no column has that role."""


def is_word(table: Table, given: object, word: str) -> bool:
    """Whether `word` was given in the place of a column's name."""
    return isinstance(given, str) and given == word and word not in table.columns


class Repeats(NamedTuple):
    """The unused columns that must be read to be sure that each row counts once."""

    event_id: str | None = None
    weights: tuple[str, ...] = ()
    unit_given: bool = False

    @classmethod
    def create(cls, table: Table, unit: str | None, *, weights_given: bool) -> Self:
        event_ids = [] if is_word(table, unit, NONE) else table.candidates("event_id")
        weights = [] if weights_given else [*table.candidates("count"), *table.candidates("weight")]
        return cls(next(iter(event_ids), None), tuple(weights), unit is not None)

    def check_weights(self, rows: Rows, *, can_weight: bool = False) -> None:
        """Ask about a weight that differs between rows. The columns were read as `words`."""
        for column in self.weights:
            names = rows.coded[column].names
            if len(names) > 1 and any(str(name)[:1].isdigit() for name in names[:10]):
                sampling = f"if it is a sampling weight, {option('weight', column)}; " * can_weight
                raise InputError(
                    f"{rows.source.name}: if {column!r} says how often each row happened, say "
                    f"{option('count', column)}; {sampling}if each row counts once, "
                    f"{option('count', NONE)}"
                )

    def originals(self, table: Table, rows: Rows, experiments: Codes) -> Ints | None:
        """The first row of each id, if there are others and all of them only copy it.

        If some differ, the id may be a user's or a campaign's, and then equal rows are no copies.
        """
        if rows.event_ids is None:
            return None
        firsts, codes = group_ids(rows.event_ids, experiments)
        later = np.flatnonzero(firsts[codes] != np.arange(len(rows)))
        earlier, differs = firsts[codes[later]], np.zeros(later.size, bool)
        columns: list[Any] = [coded.codes for coded in rows.coded.values()]
        for cells in [*columns, *rows.values.values()]:
            differs |= np.nan_to_num(cells[later]) != np.nan_to_num(cells[earlier])
        if not differs.any():
            return firsts if later.size else None
        if self.unit_given:
            return None
        users, first = table.taken.get("unit", self.event_id), differs.argmax()
        raise rows.error(
            int(later[first]),
            f"this has the same {self.event_id!r} as {rows.locate(int(earlier[first]))}, but other "
            f"figures; keep one row for each event, or, if both are events, say "
            f"{option('unit', users)} to take each {users!r} as a user, or {option('unit', NONE)}",
        )
