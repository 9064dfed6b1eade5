"""What an assortment bandit has learned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sortes.core import text
from sortes.core.arrays import Floats
from sortes.core.labels import Label
from sortes.core.report import Report
from sortes.planning.assortment import MAX_WEIGHT, OfferSet, optimize
from sortes.posteriors.summaries import BetaPosteriors


class ItemRow(NamedTuple):
    item: Label
    revenue: float
    purchases: int
    walkouts: int
    """Customers who were offered the item and bought nothing."""
    weight: float
    """The odds that a customer buys it rather than nothing; `low` and `high` hold 95%."""
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class AssortmentReport(Report):
    items: tuple[ItemRow, ...]
    best: tuple[Label, ...]
    """The best set of the items that have been offered, if their estimated weights are right."""
    expected_revenue: float

    def to_dict(self) -> dict[str, Any]:
        rows = [row._asdict() for row in self.items]
        return {"items": rows, "best": list(self.best), "expected_revenue": self.expected_revenue}

    def __str__(self) -> str:
        table = text.table(ItemRow._fields, ((str(row.item), *row[1:]) for row in self.items))
        return f"{table}\n\n{self._notes()[0]}"

    def _columns(self) -> dict[str, Any]:
        return dict(zip(ItemRow._fields, zip(*self.items, strict=True), strict=True))

    def _notes(self) -> list[str]:
        best = text.cell(", ".join(map(str, self.best)) or "nothing")
        revenue = text.cell(self.expected_revenue)
        return [f"At these weights the best offer is {best}, for {revenue} per customer."]

    __repr__ = __str__


def assortment_report(
    names: Sequence[Label], revenues: Floats, purchases: Floats, no_purchases: Floats, capacity: int
) -> AssortmentReport:
    weights = np.minimum((purchases + 1) / (no_purchases + 1), MAX_WEIGHT)
    low, high = (
        share / np.maximum(1 - share, 1 / MAX_WEIGHT)
        for share in BetaPosteriors(purchases + 1, no_purchases + 1).interval(0.95)
    )
    # The prior's weight of 1 is far above most true ones, so an untried item would often win.
    best, tried = OfferSet.create(capacity), purchases + no_purchases > 0
    revenue = optimize(best, weights, revenues * tried if tried.any() else revenues)
    columns = revenues, purchases.astype(int), no_purchases.astype(int), weights, low, high
    rows = tuple(map(ItemRow, names, *(column.tolist() for column in columns)))
    return AssortmentReport(rows, tuple(names[i] for i in sorted(best.offer())), revenue)
