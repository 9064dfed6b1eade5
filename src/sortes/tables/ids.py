"""A column of ids, such as users', of which only equality matters."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sortes.core.arrays import Bools
from sortes.core.errors import InputError, option
from sortes.tables.columns import MISSING, as_text

_NOBODY = [*MISSING, "-", "(not set)", "undefined", "unknown", "anonymous", "guest"]
NO_ID = [*_NOBODY, *map(str.upper, _NOBODY), *map(str.title, _NOBODY), "NaN"]
"""What stands where a row has no id."""
_ROUNDED = r"^\d[.,]\d{1,5}E\+\d\d$"
# More ids than this are sorted in two threads.
_SORTED_ALONE = 10**6
# Where ids repeat at all, they nearly always do within so many rows.
_EARLY_ROWS = 10**5


class IdColumn:
    """Each label as its 64-bit hash, since there are too many to name. Each gap is distinct."""

    def __init__(self) -> None:
        self._parts: list[NDArray[np.uint64]] = []
        self._rounded: list[str] = []

    def add(self, cells: pl.Series) -> None:
        if not cells.dtype.is_integer():
            cells = as_text(cells)
            # Padding is a habit of the whole file, so the first cells show it.
            if not (top := cells.head(100)).equals(top.str.strip_chars()):
                cells = cells.str.strip_chars()
            # People type their e-mail address in any case.
            if top.str.contains("@", literal=True).any():
                cells = cells.str.to_lowercase()
            self._rounded += top.filter(top.str.contains(_ROUNDED)).to_list()[:1]
        # With one seed for both, the integer 0 would pass for an empty text.
        hashes = cells.hash(int(cells.dtype.is_integer())).to_numpy()
        if cells.has_nulls():
            hashes = np.where(cells.is_null().to_numpy(), _gap_hashes()[0], hashes)
        self._parts.append(hashes)

    def has_early_repeats(self) -> bool:
        return _has_repeats(self._parts[0][:_EARLY_ROWS].copy())

    def has_repeats(self) -> bool:
        is_long = sum(map(len, self._parts)) > _EARLY_ROWS
        return (is_long and self.has_early_repeats()) or _has_repeats(np.concatenate(self._parts))

    def finish(self, where: str) -> NDArray[np.uint64]:
        """For a column that has repeats. `where` names it in a message."""
        if self._rounded:
            raise InputError(
                f"{where} has ids such as {self._rounded[0]}, which a spreadsheet has rounded; "
                f"export them again as text, or ignore them with {option('unit', 'none')}"
            )
        hashes = np.concatenate(self._parts)
        gaps = np.flatnonzero(_are_gaps(hashes))
        hashes[gaps] = gaps
        return hashes


def _has_repeats(hashes: NDArray[np.uint64]) -> bool:
    """It sorts them in place."""
    if hashes.size > _SORTED_ALONE:
        hashes.partition(hashes.size // 2)
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(np.ndarray.sort, np.split(hashes, [hashes.size // 2])))
    else:
        hashes.sort()
    repeated = hashes[1:][hashes[1:] == hashes[:-1]]
    return bool(repeated.size) and not _are_gaps(repeated).all()


def _are_gaps(hashes: NDArray[np.uint64]) -> Bools:
    return pl.Series(hashes).is_in(pl.Series(_gap_hashes()).implode()).to_numpy()


@cache
def _gap_hashes() -> NDArray[np.uint64]:
    return pl.Series(NO_ID).hash().to_numpy()
