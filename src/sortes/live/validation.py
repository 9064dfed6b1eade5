"""Checks on the names and numbers that an experiment is given, each in the form that is stored."""

import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from numbers import Integral
from typing import Any
from uuid import UUID

from sortes.core import checks
from sortes.core.errors import InputError, option, short_repr
from sortes.core.labels import Labels

MAX_ARMS = 1000
MAX_BATCH = 100_000
MAX_TEXT = 256
_STORABLE = re.compile(r"[^\x00-\x1f\ud800-\udfff]*")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

ArmName = str | int | float
Identifier = str | int | UUID
Window = float | str | timedelta


def text(what: str, given: Any) -> str:
    if not (isinstance(given, str) and 0 < len(given) <= MAX_TEXT and _STORABLE.fullmatch(given)):
        raise InputError(
            f"{what} must be text of 1 to {MAX_TEXT} characters, with no control characters, "
            f"not {short_repr(given)}"
        )
    return given


def identifier(what: str, given: Any) -> str:
    """A unit or a key. An integer or a UUID stands for its text."""
    is_integer = isinstance(given, Integral) and checks.is_number(given)
    spelled = abs(given) < 10**MAX_TEXT if is_integer else isinstance(given, UUID)
    return text(f"a {what}", str(given) if spelled else given)


def experiment_name(name: Any) -> str:
    if "/" in text("an experiment's name", name) or not name.strip("."):
        raise InputError(f"{name!r} cannot name an experiment, since it must fit in a URL's path")
    return str(name)


def arm_names(arms: Any) -> tuple[ArmName, ...]:
    if isinstance(arms, Mapping):
        raise InputError("give the arms as a list: in an experiment they have no features")
    names = []
    for name in Labels("arm", arms, MAX_ARMS):
        if not isinstance(name, ArmName):
            raise InputError(f"an experiment's arms are text or numbers, not {short_repr(name)}")
        # Whatever reads the exported log would trim it, and could merge two arms.
        if text("an arm's name", str(name)) != str(name).strip():
            raise InputError(f"an arm's name cannot begin or end with a space, as {name!r} does")
        names.append(name)
    Labels("arm", map(str, names))  # Refuses 7 beside "7".
    return tuple(names)


def window(given: Any) -> float:
    """In seconds."""
    name = _setting("window")
    if isinstance(given, timedelta):
        given = given.total_seconds()
    elif isinstance(given, str):
        written = re.fullmatch(r"(\d+\.?\d*) ?([smhd]?)", given.strip().lower())
        if written is None:
            raise InputError(f"write {name} as 90s, 30m, 12h or 7d, not {short_repr(given)}")
        given = float(written[1]) * _SECONDS[written[2] or "s"]
    return checks.number(f"{name}, in seconds,", given, 1e-3, 366 * _SECONDS["d"])


def floor(given: Any) -> float:
    return checks.number(_setting("floor"), given, 0, 1)


def half_life(given: Any) -> float | None:
    return None if given is None else checks.number(_setting("half_life"), given, 1)


def share(given: Any) -> float | None:
    return None if given is None else checks.number("an arm's share", given, 1e-6, 1)


def clock(given: Callable[[], float]) -> Callable[[], float]:
    if not callable(given):
        raise InputError(f"clock must be a function such as time.time, not {short_repr(given)}")
    return given


def _setting(keyword: str) -> str:
    return option(keyword).removesuffix("=")
