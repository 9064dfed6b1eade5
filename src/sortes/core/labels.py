"""Users' names for arms, states, actions and items."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

from sortes.core import checks
from sortes.core.errors import InputError, short_repr, unknown

Label = str | int


class Labels:
    """Distinct strings or integers, in order. A count n stands for 0 .. n - 1."""

    def __init__(self, what: str, names: int | Iterable[Any], most: int = checks.MAX_ARMS) -> None:
        if isinstance(names, str | bytes):
            raise InputError(
                f"give the {what}s as a list of names or a count, not {short_repr(names)}"
            )
        if not checks.is_several(names):
            names = range(checks.integer(f"the number of {what}s", names, 1, most))
        self.what = what
        self.places: dict[Label, int] = {}
        for name in checks.listed(f"{what}s", names, most):
            if not _is_label(name):
                raise InputError(f"{what} names are strings or integers, not {short_repr(name)}")
            if name in self.places:
                raise InputError(f"the {what} {short_repr(name)} is listed twice")
            self.places[str(name) if isinstance(name, str) else int(name)] = len(self.places)
        if not self.places:
            raise InputError(f"there must be at least one {what}")
        self.names = tuple(self.places)

    def index(self, name: Any) -> int:
        try:
            return self.places[name]
        except (KeyError, TypeError):
            raise unknown(self.what, name, self.names) from None

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.names)


def _is_label(name: Any) -> bool:
    """JSON could not hold an integer of thousands of digits."""
    is_integer = isinstance(name, Integral) and not isinstance(name, bool)
    return isinstance(name, str) or (is_integer and int(name).bit_length() <= 4096)
