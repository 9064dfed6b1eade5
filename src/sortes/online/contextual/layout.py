"""How the features of a context and of the arms make up the rows that an agent sees.

Where arms have features a, they share one model of a, the context x, and each product of the two:
column i·(1 + len(x)) + j is the product of entry i of [1, a] and entry j of [1, x].
"""

from typing import NamedTuple

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.contextual import MAX_FEATURES


@compiled
class Layout(NamedTuple):
    """Turns an encoded context into the matrix that an agent takes."""

    arm_rows: Floats
    arm_origins: Floats
    origins: Floats
    context: Floats

    def fill_context(self, row: Floats) -> None:
        for arm in range(self.context.shape[0]):
            self.fill_row(arm, row)

    def fill_row(self, arm: int, row: Floats) -> None:
        for j in range(row.size):
            self.context[arm, j] = row[j]
        self.complete(arm, self.context[arm])

    def complete(self, arm: int, out: Floats) -> None:
        """Write the arm's features and the products after the context, with which `out` begins."""
        for i in range(self.arm_origins.size):
            value, start = self.arm_rows[arm, i], (i + 1) * (self.origins.size + 1)
            out[start - 1] = value
            # About zero, a product with a year or a timestamp would just repeat its factor.
            value -= self.arm_origins[i]
            for j in range(self.origins.size):
                out[start + j] = value * (out[j] - self.origins[j])


def max_columns(others: int) -> int:
    """How many columns fit beside so many others and the products."""
    return (MAX_FEATURES + 1) // (others + 1) - 1
