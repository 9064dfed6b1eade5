"""Checks on the lists of names and rewards that callers pass, and their cutting into parts."""

from collections.abc import Callable, Mapping, Set, Sized
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Ints
from sortes.core.errors import InputError, short_repr
from sortes.core.labels import Labels

MAX_BATCH = 50_000_000
# An endless iterator is read this far before it is refused.
_MAX_ITERATED = 10_000_000
_TRUTHS = frozenset({bool, np.bool_})


def in_order(what: str, values: Any) -> list[Any]:
    """Values that go with others by position, as arms go with their rewards."""
    if isinstance(values, Set):
        raise InputError(f"give the {what} as a list, since a set has no order")
    return _listed(what, values, MAX_BATCH if isinstance(values, Sized) else _MAX_ITERATED)


def indexes_of(labels: Labels, what: str, names: Any) -> list[int]:
    """The indexes of some of the `labels`."""
    names = _listed(what, names, checks.MAX_ARMS)
    # True and False would pass for the names 1 and 0.
    if not _TRUTHS.isdisjoint(map(type, names)):
        raise InputError(f"give the {what} by name, not as True or False for each {labels.what}")
    return list(map(labels.index, names))


def eligible_indexes(arms: Labels, eligible: Any) -> Ints:
    """The indexes of one or more arms, each once."""
    indexes = dict.fromkeys(indexes_of(arms, "eligible arms", eligible))
    if not indexes:
        raise InputError("at least one arm must be eligible")
    return np.fromiter(indexes, np.int64, len(indexes))


def played(index: Callable[[Any], int], names: list[Any], rewards: int) -> Ints:
    """The index of the arm of each of so many rewards."""
    if len(names) != rewards:
        raise InputError(f"there are {len(names):,} arms but {rewards:,} rewards")
    return np.fromiter(map(index, names), np.int64, rewards)


def parts(count: int, step: int) -> list[slice]:
    """A compiled call holds the GIL, so a long job is cut into parts."""
    step = max(step, 1)
    return [slice(start, start + step) for start in range(0, count, step)]


def _listed(what: str, values: Any, most: int) -> list[Any]:
    if type(values) is list:
        return values
    if isinstance(values, Mapping) or not checks.is_several(values):
        raise InputError(f"give the {what} as a list, not {short_repr(values)}")
    if isinstance(values, np.ndarray) and values.size <= most:
        return list(values.tolist())
    return checks.listed(what, values, most)
