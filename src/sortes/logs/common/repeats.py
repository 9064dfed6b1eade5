"""Signs that a row is not exactly one event: an id that comes twice, or a column of weights."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Ints
from sortes.core.errors import InputError, option
from sortes.logs.common.grouping import Codes, group_ids
from sortes.tables import Categorical, Rows, Table
from sortes.tables.formats.source import SAMPLE_ROWS
from sortes.tables.inference.numbers import are_counts

NONE = "none"
"""Given for a column, it says that no column has that role."""
# A table of groups has at least so many, and lists this share of all that there could be.
_MIN_GROUPS, _MIN_LISTED = 3, 0.75


def is_word(table: Table, given: object, word: str) -> bool:
    """Whether `word` was given in the place of a column's name."""
    return isinstance(given, str) and given == word and word not in table.columns


class Repeats(NamedTuple):
    """The unused columns that must be read to be sure that each row counts once."""

    event_id: str | None = None
    weights: tuple[str, ...] = ()
    """Those that have the name of a count or a weight."""
    others: tuple[str, ...] = ()
    """Those that could be counts under another name."""
    unit_given: bool = False

    @classmethod
    def create(
        cls, table: Table, unit: str | None, *, weights_given: bool, features: Collection[str] = ()
    ) -> Self:
        event_ids = [] if is_word(table, unit, NONE) else table.candidates("event_id")
        unused = [] if weights_given else [c for c in table.unused() if c not in features]
        named = *table.candidates("count"), *table.candidates("weight")
        weights = [column for column in named if column in unused]
        others = [] if event_ids or "unit" in table.taken else unused
        return cls(next(iter(event_ids), None), tuple(weights), tuple(others), unit is not None)

    def check_weights(
        self, table: Table, rows: Rows, reward: str | None, *, can_weight: bool = False
    ) -> None:
        """Ask about a weight that differs between rows. The `weights` were read as `words`."""
        found = [column for column in self.weights if _are_several_numbers(rows.coded[column])]
        if not found and reward and self.others and _are_evenly_listed(rows, reward):
            found = _counts_of_groups(table, self.others)
        for column in found:
            sampling = f"if it is a sampling weight, {option('weight', column)}; " * can_weight
            raise InputError(
                f"{table.name}: if {column!r} says how often each row happened, say "
                f"{option('count', column)}; {sampling}if each row counts once, "
                f"{option('count', NONE)}"
            )

    def originals(self, table: Table, rows: Rows, experiments: Codes | None = None) -> Ints | None:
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


def _are_several_numbers(cells: Categorical) -> bool:
    return len(cells.names) > 1 and any(str(name)[:1].isdigit() for name in cells.names[:10])


def _are_evenly_listed(rows: Rows, reward: str) -> bool:
    """Whether the rewards come about equally often, in a table that is small enough for groups."""
    size = rows.count(np.ones(len(rows), bool))
    if size > SAMPLE_ROWS:
        return False
    codes = np.unique(rows.values[reward], return_inverse=True)[1]
    return bool(np.bincount(codes, rows.merged and rows.merged.repeats).max() <= size * 2 / 3)


def _counts_of_groups(table: Table, unused: Sequence[str]) -> list[str]:
    """A column of counts, if the others list most combinations once, as GROUP BY does."""
    keys = [name for role, name in table.taken.items() if role != "propensity"]
    texts = table.sample([*keys, *unused])
    sizes = {cells.name: cells.n_unique() for cells in texts}
    labels = [*table.candidates("period"), *(c for c in unused if c.lower().endswith("id"))]
    counts = [c for c in unused if c not in labels and are_counts(texts[c])]
    if not counts:
        return []
    column, height = max(counts, key=sizes.__getitem__), texts.height
    keys += [name for name in unused if name != column and sizes[name] <= height / 2]
    groups = texts[keys].n_unique()
    combinations = math.prod(sizes[name] for name in keys)
    return [column] if _MIN_GROUPS <= groups == height >= _MIN_LISTED * combinations else []
