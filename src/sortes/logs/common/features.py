"""A log's columns of features as one matrix, for a reward model or a contextual agent."""

from collections.abc import Sequence

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.tables import Categorical, Rows

MAX_NUMBERS = 2 * 10**8
MAX_LEVELS = 30


def feature_matrix(rows: Rows, features: Sequence[str]) -> Floats:
    """Standardised numbers, and categories in one-hot encoding."""
    columns = [rows.feature(name) for name in features]
    widths = (min(len(c.names), MAX_LEVELS) if isinstance(c, Categorical) else 1 for c in columns)
    require_memory(len(rows) * sum(widths), "the features")
    blocks = [
        column.one_hot(MAX_LEVELS) if isinstance(column, Categorical) else _standardised(column)
        for column in columns
    ]
    return np.column_stack([np.empty((len(rows), 0)), *blocks])


def _standardised(values: Floats) -> Floats:
    """A gap takes the mean."""
    gaps = np.isnan(values)
    if gaps.all():
        return np.zeros(values.size)
    values = values / (np.nanmax(np.abs(values)) or 1)
    known = values[~gaps]
    return np.where(gaps, 0, (values - known.mean()) / (known.std() or 1))


def require_memory(numbers: int, what: str) -> None:
    if numbers > MAX_NUMBERS:
        raise InputError(f"{what} would take {numbers * 8 / 1e9:.1f} GB, and the limit is 1.6 GB")
