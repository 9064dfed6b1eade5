"""The errors that users see."""

import difflib
import importlib
import reprlib
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from numbers import Number
from types import ModuleType
from typing import Any, cast

_NAMES_LISTED, _NAMES_COMPARED, _LONGEST_SHOWN = 12, 10_000, 80
_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)

PARSE_ERRORS = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError
"""What code raises that takes damaged data for sound."""


class SortesError(Exception):
    """A failure whose message says all that the user needs."""


class InputError(SortesError, ValueError):
    """Bad input. Nothing has changed."""


class MissingExtraError(SortesError, ImportError):
    """An optional dependency is not installed."""


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = _LONGEST_SHOWN

    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to spell out a very long integer.
        return super().repr_int(x, level) if x.bit_length() < 1024 else "a huge number"


def short_repr(value: object) -> str:
    """A user's value as a message quotes it: briefly, whatever it is."""
    # NumPy is not imported here, since the command's start would wait for it.
    is_numpy_scalar = type(value).__module__ == "numpy" and isinstance(value, Number | str)
    return _Brief().repr(cast(Any, value).item() if is_numpy_scalar else value)


def option(keyword: str, value: object = None, *, flag: str | None = None) -> str:
    """How the reader of a message would give an option: as a keyword, or on the command line.

    option("reward")                    reward=               --reward
    option("pool", True)                pool=True             --pool
    option("count", "page views")       count='page views'    --count 'page views'
    option("where", {"site": "a"})      where={'site': 'a'}   --where site=a
    option("ends", flag="--end")        ends=                 --end
    """
    if not _ON_COMMAND_LINE.get():
        return f"{keyword}={'' if value is None else short_repr(value)}"
    flag = flag or f"--{keyword.replace('_', '-')}"
    if value is None or isinstance(value, bool):
        return flag.replace("--", "--no-", 1) if value is False else flag
    words = [f"{k}={v}" for k, v in value.items()] if isinstance(value, Mapping) else [str(value)]
    return " ".join(f"{flag} {shlex.quote(word[:_LONGEST_SHOWN])}" for word in words)


@contextmanager
def on_command_line() -> Iterator[None]:
    """Within this, `option` names flags."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest correction."""
    names = {str(option).lower(): str(option) for option in islice(known, _NAMES_COMPARED)}
    typed = name[:_LONGEST_SHOWN] if isinstance(name, str) else short_repr(name)
    close = difflib.get_close_matches(typed.lower(), names, n=1)
    if close and names[close[0]] != typed:
        return InputError(f"unknown {what} {short_repr(name)}; did you mean {names[close[0]]!r}?")
    listed = ", ".join(list(names.values())[:_NAMES_LISTED])
    more = ", ..." if len(names) > _NAMES_LISTED else ""
    hint = f"choose from {listed}{more}" if names else "there are none"
    return InputError(f"unknown {what} {short_repr(name)}; {hint}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}; in the Sortes checkout, run: pip install '.[{extra}]'"
        ) from error
