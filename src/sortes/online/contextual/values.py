"""The values that a feature may have: a number, one or more levels of a category, or none."""

import math
from collections.abc import Mapping, Set
from numbers import Integral, Number
from typing import Any

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.errors import InputError, short_repr
from sortes.core.labels import Label
from sortes.interfaces.contextual import LARGEST_FEATURE
from sortes.online.contextual.contexts import Batch, level_name
from sortes.online.rewards import as_float

MAX_LISTED_LEVELS = 100_000
_PLAIN = frozenset({float, int, bool, np.float64, np.float32, np.int64})
_OTHER_TYPES = "give a time in seconds, an id as text, and each entry of a vector as a feature"


def is_missing(value: Any) -> bool:
    """None, NaN, pandas' NA, or a masked entry."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant")


def says_nothing(value: Any) -> bool:
    """Whether a value leaves open what kind of feature it is of."""
    return is_missing(value) or (_is_collection(value) and len(value) == 0)


def is_category(value: Any) -> bool:
    """Text, or a collection of texts. Whole numbers are levels only of a known category."""
    return isinstance(value, str) or (
        _is_collection(value) and all(isinstance(level, str) for level in value)
    )


def are_plain(values: list[Any]) -> bool:
    """Whether all are numbers of the usual types, and surely in range."""
    try:
        return _PLAIN.issuperset(map(type, values)) and math.hypot(*values) <= LARGEST_FEATURE
    except OverflowError:
        return False


def as_number(name: Label, value: Any, where: str = "") -> float:
    """NaN if it is missing."""
    # NumPy takes a duration for an integer, in whatever unit it happens to have.
    number = math.inf if type(value) is np.timedelta64 else as_float(value)
    if abs(number) <= LARGEST_FEATURE or is_missing(value):
        return number
    advice = "" if isinstance(value, Number | str) else f"; {_OTHER_TYPES}"
    raise InputError(
        f"{where}the feature {short_repr(name)} must be a finite number of size at most "
        f"{LARGEST_FEATURE:g}, not {short_repr(value)}{advice}"
    )


def as_numbers(name: Label, batch: Batch) -> Floats:
    values = batch.columns.get(name)
    if values is None:
        return np.full(batch.size, np.nan)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        numbers = values.astype(np.float64)
        if not (np.abs(numbers) > LARGEST_FEATURE).any():
            return numbers
    if type(values) is list and are_plain(values):
        return np.array(values, np.float64)
    return np.array([as_number(name, value, batch.where(i)) for i, value in enumerate(values)])


def as_levels(name: Label, value: Any, where: str = "") -> Mapping[str, float]:
    """The levels that a value names, each with its weight: 1 unless a mapping gives another."""
    if type(value) is str:
        return {value: 1.0}
    if is_missing(value):
        return {}
    if not _is_collection(value):
        return {_level(name, value, where): 1.0}
    if len(value) > MAX_LISTED_LEVELS:
        raise InputError(f"{where}a feature may list at most {MAX_LISTED_LEVELS:,} levels")
    if isinstance(value, Mapping):
        weights = {_level(name, key, where): as_number(name, value[key], where) for key in value}
        return {level: weight for level, weight in weights.items() if abs(weight) > 0}
    # Sorted, since the order of a set changes from one process to the next.
    return dict.fromkeys(sorted(_level(name, level, where) for level in value), 1.0)


def _is_collection(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 1
    return isinstance(value, list | tuple | Set | Mapping)


def _level(name: Label, value: Any, where: str) -> str:
    is_number = isinstance(value, Integral | float)
    if isinstance(value, str) or (is_number and as_number(name, value, where).is_integer()):
        return level_name(value)
    raise InputError(
        f"{where}the feature {short_repr(name)} is a category, so it must be text or a list of "
        f"texts, not {short_repr(value)}"
    )
