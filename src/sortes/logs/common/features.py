"""A log's columns of features as one matrix, for a reward model or a contextual agent."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.tables import Categorical, Rows

MAX_NUMBERS = 2 * 10**8
_CATEGORIES = 30


def feature_matrix(rows: Rows, features: Sequence[str]) -> Floats:
    """Standardised numbers, and an indicator for each of the commonest categories."""
    columns = [rows.feature(name) for name in features]
    widths = [min(len(c.names), _CATEGORIES) if isinstance(c, Categorical) else 1 for c in columns]
    require_room(len(rows) * sum(widths), "the features")
    matrix = np.empty((len(rows), sum(widths)))
    for column, (start, end) in zip(columns, pairwise(np.cumsum([0, *widths])), strict=True):
        if isinstance(column, Categorical):
            commonest = np.argsort(-np.bincount(column.codes), kind="stable")[: end - start]
            matrix[:, start:end] = column.codes[:, None] == commonest
        else:
            matrix[:, start] = _standardised(column)
    return matrix


def _standardised(values: Floats) -> Floats:
    """A gap takes the mean."""
    gaps = np.isnan(values)
    if gaps.all():
        return np.zeros(values.size)
    values = values / (np.nanmax(np.abs(values)) or 1)
    known = values[~gaps]
    return np.where(gaps, 0, (values - known.mean()) / (known.std() or 1))


def require_room(numbers: int, what: str) -> None:
    if numbers > MAX_NUMBERS:
        raise InputError(f"{what} would take {numbers * 8 / 1e9:.1f} GB, and the limit is 1.6 GB")
