"""Agents and environments are frozen dataclasses of settings, each with a text form: its spec."""

import dataclasses
import re
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np

from sortes.core.errors import InputError, short_repr, unknown

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclasses.dataclass(frozen=True)
class Settings:
    """Subclasses validate their fields in `__post_init__`, with `sortes.core.checks`."""

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", cls.__name__).lower()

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
        words = (word for m in members if typing.get_origin(m) is Literal for word in m.__args__)
        return text if text in words else read_value(name, text, members[0])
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
