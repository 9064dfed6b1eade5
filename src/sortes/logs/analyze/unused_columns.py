"""What the first rows of the columns that have no role say about the answer."""

from functools import cached_property

import polars as pl

from sortes.core.errors import InputError, option
from sortes.logs.common.repeats import NONE
from sortes.tables import Table
from sortes.tables.inference import column_names
from sortes.tables.inference.numbers import are_counts
from sortes.tables.inference.totals import TOTAL

# A column may name users if each arm has this many of its values more than once.
_MIN_CLUSTERS = 8
# It may set the split if some arm's share differs so much between two values with so many rows.
_MIN_SHIFT, _MIN_ROWS = 0.25, 300
_MAX_SHARE = 0.97
_FRACTION = r"^-?\d*[.,]\d{1,9}$|^-?0\.\d+$"
_DATE = r"^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-./]\d\d?[-./](\d\d){1,2})\b|^\d{4}-\d\d-\d\dT"


class UnusedColumns:
    def __init__(self, table: Table) -> None:
        self._table = table

    def names(self) -> list[str]:
        return [name for name in self._table.unused() if name not in self._table.filters]

    @cached_property
    def _sample(self) -> dict[str, pl.Series]:
        names = self.names()
        return self._table.sample_texts([self._table.taken["arm"], *names]) if names else {}

    def _texts(self) -> dict[str, pl.Series]:
        return {name: self._sample[name] for name in self.names() if name in self._sample}

    def filled(self) -> list[str]:
        """Without the empty columns that a spreadsheet leaves at the end of each line."""
        empty = [name for name, texts in self._texts().items() if not texts.count()]
        return [name for name in self.names() if name not in empty]

    def with_totals(self) -> list[str]:
        """Those that call some rows totals, which must not be added to the rest."""
        return [name for name, texts in self._texts().items() if texts.str.contains(TOTAL).any()]

    def take_dates(self) -> str | None:
        """Take for the periods the first column that has a date in every row."""
        texts = self._texts().items()
        dated = (name for name, cells in texts if cells.str.contains(_DATE).fill_null(False).all())
        first = next(dated, None)
        return self._table.optional("period", fits=lambda name: name == first)

    def with_counts(self, *, any_name: bool) -> list[str]:
        """Those that hold whole numbers above 1, and whose names suggest a count."""
        return [
            name
            for name, texts in self._texts().items()
            if not column_names.key(name).endswith("id")
            and (any_name or any(column_names.mentions(r, name) for r in ("trials", "successes")))
            and are_counts(texts)
        ]

    def check_measures(self, reward: str) -> None:
        """The rewards may be of several metrics, or in several currencies."""
        table = self._table
        for name, texts in self._texts().items():
            if not 1 < texts.drop_nulls().n_unique() <= _MIN_ROWS:
                continue
            values = texts.drop_nulls().unique(maintain_order=True).to_list()
            found = (column_names.candidates(role, values) for role in ("trials", "successes"))
            if column_names.is_usual("currency", name):
                advice = (
                    f"convert them to one, or pick one with {option('where', {name: values[0]})}"
                )
            elif all(found) and not column_names.is_usual("reward", reward):
                advice = "give each of them a column of its own"
            else:
                continue
            raise InputError(
                f"{table.name}: to judge by {name!r}, {reward!r} mixes {values[0]!r} and "
                f"{values[1]!r}; {advice}; if it does not, say {option('reward', reward)}"
            )

    def check_assignment(self, *, clusters: bool, strata: bool) -> None:
        """The arms may have been given out by some column: to users, or with another split.

        With `clusters`, ask about users under an unknown name. With `strata`, ask about a column
        with which the split changes, as in Simpson's paradox.
        """
        table = self._table
        known = [*table.candidates("experiment"), *table.candidates("event_id")[:1]]
        for name, texts in self._texts().items() if clusters or strata else ():
            if name in known:
                continue
            rows = pl.DataFrame({"value": texts, "arm": self._sample[table.taken["arm"]]})
            cells = rows.drop_nulls().group_by("value", "arm").len()
            cells = cells.with_columns(
                rows=pl.sum("len").over("value"), arms=pl.len().over("value")
            )
            if clusters and _are_clusters(cells) and not texts.str.contains(_FRACTION).any():
                raise InputError(
                    f"{table.name}: the values of {name!r} repeat, and each keeps to one arm; if "
                    f"they are users, say {option('unit', name)}; if each row was given its arm "
                    f"afresh, say {option('unit', NONE)}"
                )
            if strata and _are_strata(cells):
                period = table.taken.get("period")
                raise InputError(
                    f"{table.name}: the split between the arms changes with {name!r}; if that was "
                    f"known before the arm was chosen, say {option('by', name)} or "
                    f"{option('period', name)}; if not, say "
                    f"{option('period', period) if period else option('pool', True)}"
                )


def _are_clusters(cells: pl.DataFrame) -> bool:
    """Whether many values repeat, and nearly all of those keep to one arm."""
    spans, arms = cells.filter(pl.col("rows") > 1)["arms"], cells["arm"].n_unique()
    return arms > 1 and (spans == 1).sum() >= max(_MIN_CLUSTERS * arms, 0.9 * len(spans))


def _are_strata(cells: pl.DataFrame) -> bool:
    """Values that one arm has nearly to itself are left out, since the arm may set them."""
    share = pl.col("len") / pl.col("rows")
    shared = cells.filter(pl.col("rows") >= _MIN_ROWS, share.max().over("value") < _MAX_SHARE)
    shifts = shared.group_by("arm").agg(shift=share.max() - share.min())["shift"]
    return bool((shifts > _MIN_SHIFT).any())
