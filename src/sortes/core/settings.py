"""Agents and environments are frozen dataclasses of settings, each with a text form: its spec."""

import dataclasses
import functools
import math
import re
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np

from sortes.core import checks
from sortes.core.errors import InputError, short_repr, unknown

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclasses.dataclass(frozen=True)
class Range:
    """The values that a setting may take, ends included: `rate: Annotated[float, Range(0, 1)]`."""

    low: float = -math.inf
    high: float = math.inf

    def check(self, name: str, value: Any, number_type: type) -> float:
        if number_type is int:
            low, high = max(self.low, -checks.MAX_COUNT), min(self.high, checks.MAX_COUNT)
            return checks.integer(name, value, int(low), int(high))
        return checks.number(name, value, self.low, self.high)


class Positive(Range):
    """The numbers above 0, up to `high`."""

    def __init__(self, high: float = math.inf) -> None:
        super().__init__(0, high)

    def check(self, name: str, value: Any, number_type: type) -> float:
        return super().check(name, checks.positive(name, value, self.high), number_type)


@dataclasses.dataclass(frozen=True)
class Settings:
    """A field's annotation says what it may hold: a `Range`, a `Literal` or a `bool`.

    A subclass whose fields constrain each other extends `__post_init__`, and calls it first.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", cls.__name__).lower()

    def __post_init__(self) -> None:
        settings: type = type(self)
        for field, hint in _annotations(settings).items():
            value = getattr(self, field)
            # A default of None is allowed, whatever the annotation says.
            if not (value is None and getattr(settings, field, dataclasses.MISSING) is None):
                self._set_validated(**{field: _check_value(field, value, hint)})

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Build from keys and values; text is read as the type that its field declares."""
        fields = {field.name: field for field in dataclasses.fields(cls) if field.init}
        hints = typing.get_type_hints(cls)
        values = {}
        for key, value in options.items():
            field = str(key).strip().lower().replace("-", "_") if key not in fields else key
            if field not in fields:
                raise unknown(f"{cls.name} setting", key, fields)
            values[field] = (
                read_value(field, value, hints[field]) if isinstance(value, str) else value
            )
        for field, declared in fields.items():
            required = declared.default is declared.default_factory is dataclasses.MISSING
            if required and field not in values:
                raise InputError(f"{cls.name} needs {field}, as in {cls.name}:{field}=...")
        return cls(**values)

    @classmethod
    def takes_list(cls, setting: str) -> bool:
        """Whether one value of a setting is itself a list, as `means` is."""
        hint = typing.get_type_hints(cls).get(setting.strip().lower().replace("-", "_"))
        return any(
            typing.get_origin(h) in (Sequence, tuple, list) for h in (hint, *typing.get_args(hint))
        )

    def spec(self, *, defaults: bool = False) -> str:
        """The text form, such as `opsrl:preset=paper`; with `defaults`, of every setting."""
        parts = [self.name]
        for field in dataclasses.fields(self):
            value = write_value(getattr(self, field.name))
            if field.init and (defaults or value != write_value(field.default)):
                parts.append(f"{field.name}={value}")
        return ":".join(parts)

    def _set_validated(self, **checked: Any) -> None:
        """Replace fields by their checked values, such as 1e3 by 1000 or a list by a tuple."""
        for field, value in checked.items():
            object.__setattr__(self, field, value)


@functools.cache
def _annotations(settings: type) -> dict[str, Any]:
    """The annotation of each field that a caller sets."""
    fields = {field.name: field.type for field in dataclasses.fields(settings) if field.init}
    try:
        hints = typing.get_type_hints(settings, include_extras=True)
    except NameError:
        # A user's annotation may name a type that only the type checker imports.
        return fields
    return {field: hints[field] for field in fields}


def _check_value(name: str, value: Any, hint: Any, limits: Range | None = None) -> Any:
    """`value` in the plain form of the type `hint`, if it is within what that declares."""
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        limits = next((member for member in members if isinstance(member, Range)), limits)
        return _check_value(name, value, members[0], limits)
    if origin in (typing.Union, types.UnionType):
        if value is None and type(None) in members:
            return None
        if isinstance(value, str) and value in _words(members):
            return value
        # Of a union of several other types, the annotation does not say which one is meant.
        others = [m for m in members[1:] if m is not type(None) and not _words([m])]
        return value if others else _check_value(name, value, members[0], limits)
    if origin is Literal:
        return checks.one_of(name, value, members)
    if hint is bool:
        return checks.flag(name, value)
    if limits is None:
        return value
    if origin in (Sequence, tuple, list):
        numbers = checks.numbers(name, value, limits.low, limits.high).tolist()
        if members[0] is float and not isinstance(limits, Positive):
            return tuple(numbers)
        return tuple(limits.check(f"{name}[{i}]", n, members[0]) for i, n in enumerate(numbers))
    return limits.check(name, value, hint)


def _words(hints: Sequence[Any]) -> list[Any]:
    return [word for hint in hints if typing.get_origin(hint) is Literal for word in hint.__args__]


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """`name:key=value:key=value` as its name and its options."""
    name, *parts = re.split(r":(?=[^:=]*=)", spec.strip())
    options: dict[str, str] = {}
    for part in parts:
        key, _, value = part.partition("=")
        if key in options:
            raise InputError(f"{key} is set twice in {short_repr(spec)}")
        options[key] = value.strip()
    return name, options


def _read_number(name: str, text: str) -> int | float:
    """Text such as 1000, 1_000 or 1e3 as a number. Whole numbers lose no digits."""
    try:
        return int(text) if re.fullmatch(r"\s*[-+]?[\d_]{1,60}\s*", text) else float(text)
    except ValueError:
        raise InputError(f"{name} must be a number, not {short_repr(text)}") from None


def read_value(name: str, text: str, hint: Any) -> Any:
    """`text` as the type `hint`."""
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        if type(None) in members and text.lower() == "none":
            return None
        return text if text in _words(members) else read_value(name, text, members[0])
    if origin in (Sequence, tuple, list):
        return tuple(read_value(name, item.strip(), members[0]) for item in text.split(","))
    if hint is bool:
        return _TRUTH.get(text.lower(), text)
    if hint is float:
        return float(_read_number(name, text))
    if hint is int:
        value = _read_number(name, text)
        return int(value) if float(value).is_integer() else value
    return text


def write_value(value: Any) -> str:
    if isinstance(value, tuple | list | np.ndarray):
        return ",".join(map(write_value, value))
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
