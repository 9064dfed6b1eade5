"""A spreadsheet's rows of totals, which would otherwise pass for one more arm."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from sortes.core.arrays import Bools
from sortes.core.checks import MAX_REWARD
from sortes.tables.rows import Rows

TOTAL = (
    r"(?i)^((.* |sub-?)?total[se]?|total[es]?[ :(].*|(eind)?totaal|totalt|sum|all|overall"
    r"|(ins)?gesamt(ergebnis|summe)?|summe):?$"
)
COMPARISON = r"(?i)^(average|difference|diff|delta|lift|uplift)\W*$"
"""What a spreadsheet calls other figures that it works out from the arms."""
# As shares of the sum. A total of distinct users can fall a little short of it.
_EQUAL, _NEAR = 1e-4, 0.05
# Sums of small or round numbers agree by chance.
_MIN_UNNAMED, _ROUND = 200, 10
_log = logging.getLogger(__name__)


def without_totals(rows: Rows, counts: Sequence[str], numbers: Sequence[str]) -> Rows:
    """Leave out rows that are called totals and whose numbers do add up to those of the rest.

    Where there are `counts`, they alone decide, since means and rates do not add up.
    """
    totals = np.zeros(len(rows), bool)
    for coded in rows.coded.values():
        called = pl.Series(list(map(str, coded.names))).str.contains(TOTAL).to_numpy()
        if called.any():
            totals |= called[coded.codes]
    if len(counts) > 1 and not totals.any():
        totals = _unnamed_totals(rows, counts)
    if not ((counts or numbers) and totals.any()):
        return rows
    repeats = np.ones(len(rows)) if rows.merged is None else rows.merged.repeats
    if not counts and repeats[totals].sum() > 1:
        return rows  # These are the events of an arm with such a name.
    cells = np.nan_to_num([rows.values[name] for name in counts or numbers])
    columns = cells.clip(-MAX_REWARD, MAX_REWARD) * repeats
    own, rest = columns[:, totals].sum(axis=1), columns[:, ~totals].sum(axis=1)
    first = int(totals.argmax())
    # Subtotals and a grand total count each row twice.
    for levels in (1, 2):
        # A total of one row cannot be told from an arm that happens to equal it.
        if 2 * totals.sum() > levels * repeats[~totals].sum():
            continue
        miss, size = np.abs(own - levels * rest), np.abs(own)
        # A workbook that no spreadsheet has opened holds 0 for each formula.
        if (miss <= _EQUAL * size).all() or (counts and not own.any()):
            _log.info("%s: left out the totals, from %s", rows.source.name, rows.locate(first))
            return rows.keep(~totals)
        if counts and (miss <= _NEAR * size).all():
            raise rows.error(
                first, "this looks like a total, but the other rows do not quite add up to it; "
                "delete it, or rename it if it is not a total",
            )  # fmt: skip
    return rows


def _unnamed_totals(rows: Rows, counts: Sequence[str]) -> Bools:
    """The rows of a label, in any language, that holds exactly half of each count."""
    cells = np.nan_to_num([rows.values[name] for name in counts]).clip(0, MAX_REWARD)
    halves = cells.sum(axis=1) / 2
    if halves.max() >= _MIN_UNNAMED and halves.all() and (cells[halves.argmax()] % _ROUND).any():
        for coded in rows.coded.values():
            sums = np.array([np.bincount(coded.codes, column) for column in cells])
            for code in np.flatnonzero((halves == sums.T).all(axis=1)):
                return np.asarray(coded.codes == code)
    return np.zeros(len(rows), bool)
