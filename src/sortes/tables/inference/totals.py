"""A spreadsheet's rows of totals, which would otherwise pass for one more arm."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from sortes.core.checks import MAX_REWARD
from sortes.tables.rows import Rows

TOTAL = r"(?i)^((.* |sub-?)?total[se]?|totaal|totalt|sum|all|overall|gesamt|summe):?$"
COMPARISON = r"(?i)^(average|difference|diff|delta|lift|uplift)\W*$"
"""What a spreadsheet calls other figures that it works out from the arms."""
# As shares of the sum. A total of distinct users can fall a little short of it.
_EQUAL, _NEAR = 1e-4, 0.05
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
        if (miss <= _EQUAL * size).all():
            _log.info("%s: left out the totals, from %s", rows.source.name, rows.locate(first))
            return rows.keep(~totals)
        if counts and (miss <= _NEAR * size).all():
            raise rows.error(
                first, "this looks like a total, but the other rows do not quite add up to it; "
                "delete it, or rename it if it is not a total",
            )  # fmt: skip
    return rows
