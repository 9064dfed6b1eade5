"""Finding the row of column names below whatever a spreadsheet has put above it."""

import re
from collections import Counter
from collections.abc import Sequence

from sortes.core.errors import InputError
from sortes.tables.inference import column_names

ROWS_SEARCHED = 50
MAX_COLUMNS = 10_000
_NUMBER = re.compile(r"[-\s]*\d[\d.,\s]*")


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The index of the row with the most usual names, or else of the first full-width row."""
    # A row of data may hold such words too, but then it also holds numbers.
    known = [
        0 if any(map(_NUMBER.fullmatch, row)) else column_names.count_known(row) for row in rows
    ]
    if max(known) >= 2:
        return known.index(max(known))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # A title fills one cell; a header may leave one empty, above an index.
    enough = max(max(filled) // 2 + 1, min(max(filled), 2))
    index = next((index for index, count in enumerate(filled) if count >= enough), 0)
    # Headings that span several columns stand above the names themselves.
    spans = not all(cell.strip() for cell in rows[index][1:])
    below = rows[index + 1] if index + 2 < len(rows) else [""]
    are_names = all(cell.strip() and not _NUMBER.fullmatch(cell) for cell in below)
    return index + (spans and are_names and any(map(_NUMBER.fullmatch, rows[index + 2])))


def is_unnamed(column: str) -> bool:
    """Whether a column's name was empty, here or when pandas read it."""
    return re.fullmatch(r"column \[\d+]|Unnamed: \d+", column) is not None


def distinct_names(cells: Sequence[object]) -> list[str]:
    """Trimmed, distinct names. An empty or repeated one gets its column's number."""
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"a table may have at most {MAX_COLUMNS:,} columns, not {len(cells):,}")
    names = [" ".join(str(cell).split()) for cell in cells]
    uses = Counter(names)
    return [
        name if name and uses[name] == 1 else f"{name or 'column'} [{number}]"
        for number, name in enumerate(names, 1)
    ]
