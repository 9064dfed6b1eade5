"""Validation at the Python edge: compiled code checks neither types nor bounds."""

import math
import re
from collections.abc import Collection
from itertools import islice
from numbers import Real
from operator import length_hint
from typing import Any, TypeVar

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.errors import InputError, short_repr, unknown

T = TypeVar("T")

# Counts are kept in float64, which is exact up to 2**53.
MAX_COUNT = 10**15
# Sums of the squares of so many such rewards stay finite.
MAX_REWARD = 1e100
MAX_ARMS = 10**6
MAX_NUMBERS = 2 * 10**9
_MAX_LISTED_NUMBERS = 3 * 10**8
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


def integer(name: str, value: Any, low: int = 0, high: int = MAX_COUNT) -> int:
    """`value` as an int in [low, high]. A whole float such as 1e6 counts."""
    if not (is_number(value) and low <= value <= high and value == int(value)):
        raise InputError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {short_repr(value)}"
        )
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a finite float in [low, high]."""
    if not (is_number(value) and low <= value <= high and -1e308 < value < 1e308):
        raise InputError(f"{name} must be {_describe(low, high)}, not {short_repr(value)}")
    return float(value)


def positive(name: str, value: Any, high: float = math.inf) -> float:
    """`value` as a finite float in (0, high]."""
    if is_number(value) and value <= 0:
        raise InputError(f"{name} must be above 0, not {short_repr(value)}")
    return number(name, value, 0, high)


def numbers(
    name: str, values: Any, low: float = -math.inf, high: float = math.inf, *, ndim: int = 1
) -> Floats:
    """A float64 copy of `values`: not empty, with `ndim` axes, finite and in [low, high]."""
    array = np.array(floats(name, values), order="C")
    if array.ndim != ndim or array.size == 0:
        raise InputError(
            f"{name} must be a non-empty {ndim}-dimensional array, not one of shape {array.shape}"
        )
    valid = np.isfinite(array) & (array >= low) & (array <= high)
    if not valid.all():
        index = np.unravel_index(valid.argmin(), array.shape)
        where = ", ".join(map(str, index))
        raise InputError(f"{name}[{where}] must be {_describe(low, high)}, not {array[index]}")
    return array


def floats(name: str, values: Any) -> Floats:
    """`values` as float64, of any shape and with any entries. It may not be a copy."""
    is_array = isinstance(values, np.ndarray)
    most = MAX_NUMBERS if is_array else _MAX_LISTED_NUMBERS
    if (values.size if is_array else length_hint(values)) > most:
        raise InputError(f"{name} may hold at most {most:,} numbers")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of numbers, not {short_repr(values)}") from None


def is_several(value: Any) -> bool:
    """Whether `value` lists things, where text is one thing."""
    return not isinstance(value, str | bytes) and np.iterable(value)


def listed(name: str, values: Any, most: int) -> list[Any]:
    """`values` as a list of at most `most` things. An endless one is refused too."""
    if not is_several(values):
        raise InputError(f"{name} must be a list, not {short_repr(values)}")
    if length_hint(values) > most or len(items := list(islice(values, most + 1))) > most:
        raise InputError(f"there may be at most {most:,} {name}")
    return items


def one_or_several(name: str, given: Any, most: int = 10**6) -> list[Any]:
    """As `listed`, where a single thing stands for a list of one."""
    return listed(name, given, most) if is_several(given) else [given]


def one_of(name: str, value: T, options: Collection[Any]) -> T:
    if not any(isinstance(value, type(option)) and value == option for option in options):
        raise unknown(name, value, options)
    return value


def text(name: str, value: Any, longest: int = 1000) -> str:
    """`value` as text that can be printed and saved."""
    if not (isinstance(value, str) and len(value) <= longest and not _UNWRITABLE.search(value)):
        raise InputError(
            f"{name} must be text of at most {longest:,} characters, not {short_repr(value)}"
        )
    return value


def title(value: Any) -> str:
    """Anything, as the text of a heading."""
    return text("title", short_repr(value) if isinstance(value, int) else str(value))


def flag(name: str, value: Any) -> bool:
    if not (isinstance(value, int | np.integer | np.bool_) and value in (0, 1)):
        raise InputError(f"{name} must be true or false, not {short_repr(value)}")
    return bool(value)


def seed(value: Any) -> int:
    """`value` as a seed. None takes a fresh one from the operating system."""
    if value is None:
        return int(np.random.default_rng().integers(2**53))
    return integer("seed", value, 0, 2**128)


def is_number(value: Any) -> bool:
    if type(value) in (int, float):
        return True
    # A NumPy duration passes for an integer, in whatever unit it has.
    return isinstance(value, Real) and not isinstance(value, bool | np.timedelta64)


def _describe(low: float, high: float) -> str:
    if high < math.inf:
        return f"a number from {low:g} to {high:g}"
    return f"a finite number of at least {low:g}" if low > -math.inf else "a finite number"
