"""Users' names for arms, states, actions and items."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, short_repr, unknown

Label = str | int | float | tuple[Any, ...]

_MAX_DEPTH, _MAX_PARTS = 8, 10_000
# JSON could not hold an integer of thousands of digits.
_MAX_BITS = 4096


class Labels:
    """Distinct names, in order. A count n stands for 0 .. n - 1.

    A name is a string, an integer, a finite float, or a tuple of those and of True and False.
    """

    def __init__(self, what: str, names: int | Iterable[Any], most: int = checks.MAX_ARMS) -> None:
        if isinstance(names, str | bytes):
            raise InputError(
                f"give the {what}s as a list of names or a count, not {short_repr(names)}"
            )
        if not checks.is_several(names):
            names = range(checks.integer(f"the number of {what}s", names, 1, most))
        self.what = what
        self.indexes: dict[Label, int] = {}
        for given in checks.listed(f"{what}s", names, most):
            name = given if type(given) is str else _plain(given)
            if name is None:
                raise InputError(
                    f"{what} names are strings, finite numbers or tuples of those, "
                    f"not {short_repr(given)}"
                )
            if name in self.indexes:
                raise InputError(f"the {what} {short_repr(name)} is listed twice")
            self.indexes[name] = len(self.indexes)
        if not self.indexes:
            raise InputError(f"there must be at least one {what}")
        self.names = tuple(self.indexes)

    def index(self, name: Any) -> int:
        """A list or an array, as JSON and Gymnasium give them, finds the tuple of its values."""
        try:
            return self.indexes[name]
        except KeyError:
            raise unknown(self.what, name, self.names) from None
        except TypeError:
            is_row = isinstance(name, np.ndarray) and name.ndim == 1 and name.size <= _MAX_PARTS
            found = _plain(from_json(name.tolist() if is_row else name))
        if found is None or found not in self.indexes:
            raise unknown(self.what, name, self.names)
        return self.indexes[found]

    def take(self, indexes: Any) -> list[Label]:
        """The names at an array of indexes."""
        if len(indexes) < len(self.names):
            return [self.names[index] for index in indexes.tolist()]
        names: list[Label] = np.fromiter(self.names, object, len(self.names))[indexes].tolist()
        return names

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.names)


def to_json(name: Any) -> Any:
    """A name, or a tuple of names, as JSON holds it: with a list for each tuple."""
    return [to_json(part) for part in name] if isinstance(name, tuple) else name


def from_json(saved: Any, depth: int = 0) -> Any:
    """Undo `to_json`. What it gives is yet to be checked."""
    if isinstance(saved, list) and depth <= 2 * _MAX_DEPTH:
        return tuple(from_json(part, depth + 1) for part in saved)
    return saved


def _plain(name: Any, depth: int = 0) -> Label | None:
    """The name in Python's own types, or None if it cannot be one."""
    if isinstance(name, bool | np.bool_):
        return bool(name) if depth else None
    if isinstance(name, str):
        return str(name)
    if isinstance(name, Integral) and checks.is_number(name):
        return int(name) if int(name).bit_length() <= _MAX_BITS else None
    if isinstance(name, float | np.floating):
        return float(name) if math.isfinite(name) else None
    if isinstance(name, tuple) and depth < _MAX_DEPTH and len(name) <= _MAX_PARTS:
        parts = tuple(_plain(part, depth + 1) for part in name)
        return None if None in parts else parts
    return None


def coordinates_of(names: Sequence[Label]) -> Floats | None:
    """Where states are whole numbers, or tuples of them, agents may learn from their neighbours."""
    with suppress(TypeError, ValueError, OverflowError):
        values = np.array(names)
        if values.dtype.kind in "biuf" and (values == np.round(values)).all():
            return values.astype(np.float64).reshape(len(names), -1)
    return None
