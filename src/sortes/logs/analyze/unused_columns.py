"""What a sample of the columns that have no role says about the form of a table."""

from sortes.core.errors import InputError, option
from sortes.tables import Table
from sortes.tables.inference import column_names
from sortes.tables.inference.numbers import are_counts
from sortes.tables.inference.totals import TOTAL

_MAX_KINDS = 300
_DATE = r"^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-./]\d\d?[-./](\d\d){1,2})\b|^\d{4}-\d\d-\d\dT"


def filled(table: Table) -> list[str]:
    """Without the empty columns that a spreadsheet leaves at the end of each line."""
    return [cells.name for cells in table.sample(table.spare()) if cells.count()]


def with_totals(table: Table) -> list[str]:
    """Those that call some rows totals, which must not be added to the rest."""
    return [cells.name for cells in table.sample(table.spare()) if cells.str.contains(TOTAL).any()]


def with_counts(table: Table, *, any_name: bool) -> list[str]:
    """Those that hold whole numbers above 1, and whose names suggest a count."""
    names = [
        name
        for name in table.spare()
        if not column_names.key(name).endswith("id")
        and (any_name or any(column_names.mentions(r, name) for r in ("trials", "successes")))
    ]
    return [cells.name for cells in table.sample(names) if are_counts(cells)]


def take_dates(table: Table) -> str | None:
    """Take for the periods the first column that has a date in every row."""
    sample = table.sample(table.spare())
    dated = (c.name for c in sample if len(c) and c.str.contains(_DATE).fill_null(False).all())
    first = next(dated, None)
    return table.optional("period", fits=lambda name: name == first)


def check_measures(table: Table, reward: str) -> None:
    """The rewards may be of several metrics, or in several currencies."""
    for cells in table.sample(table.spare()):
        name, distinct = cells.name, cells.drop_nulls().unique(maintain_order=True)
        if not 1 < len(distinct) <= _MAX_KINDS:
            continue
        values = distinct.to_list()
        found = (column_names.candidates(role, values) for role in ("trials", "successes"))
        if column_names.is_usual("currency", name):
            advice = f"convert them to one, or pick one with {option('where', {name: values[0]})}"
        elif not column_names.is_usual("reward", reward) and all(found):
            advice = "give each of them a column of its own"
        else:
            continue
        raise InputError(
            f"{table.name}: to judge by {name!r}, {reward!r} mixes {values[0]!r} and "
            f"{values[1]!r}; {advice}; if it does not, say {option('reward', reward)}"
        )
