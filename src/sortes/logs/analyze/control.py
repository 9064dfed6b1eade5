"""Which arm the lifts are measured from."""

from collections.abc import Sequence
from typing import Any

from sortes.core.errors import unknown
from sortes.core.labels import Label
from sortes.tables import spelled
from sortes.tables.inference.column_names import key

# In order of preference.
_USUAL = [
    "control",
    "controlgroup",
    "ctrl",
    "baseline",
    "holdout",
    "original",
    "current",
    "default",
    "old",
    "a",
]


def choose_control(arms: Sequence[Label], given: Any) -> Label | None:
    """The arm `given`, or else one with a usual name. None leaves it to the first arm."""
    distinct = {str(arm): arm for arm in arms}
    if given is not None:
        if spelled(given) not in distinct:
            raise unknown("arm", given, distinct)
        return distinct[spelled(given)]
    by_key = {key(name): arm for name, arm in reversed(distinct.items())}
    return next((by_key[name] for name in _USUAL if name in by_key), None)
