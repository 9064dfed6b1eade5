"""A study written down: a TOML file whose keys are the options of `sortes run`."""

import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sortes.cli.options.problems import is_data_file
from sortes.core import files
from sortes.core.errors import InputError, short_repr, unknown
from sortes.core.settings import read_value

VERSION = 1
MAX_BYTES = 2**24
_ALIASES = {"agent": "agents", "end": "ends"}
_LISTS = ("agents", "save", "where", "ends")
_TYPES = {
    **dict.fromkeys(("steps", "runs", "seed", "batch", "checkpoints", "workers", "horizon"), int),
    **dict.fromkeys(("fast_forward", "realized", "pool"), bool),
}
# The library checks these; every other value must be text.
_NOT_TEXT = {*_TYPES, "problem", "agents", "start", "ends"}


def read_study(path: str, keys: Collection[str]) -> dict[str, Any]:
    """The file's options, with its paths made relative to its own folder."""
    file = files.existing(path)
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is too large for a study: the limit is {MAX_BYTES >> 20} MiB")
    try:
        written = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    files.check_version(path, written.pop("version", VERSION), VERSION)
    options = {}
    for typed, value in written.items():
        key = typed.lower().replace("-", "_")
        key = _ALIASES.get(key, key)
        if key not in keys:
            raise InputError(f"{path}: {unknown('key', typed, sorted(keys))}")
        if key == "where" and isinstance(value, dict):
            from sortes.tables import conditions

            value = [f"{column}={wanted}" for column, wanted in conditions(value)]
        if key in _TYPES and isinstance(value, str):
            value = read_value(f"{path}: {typed}", value, _TYPES[key])
        items = value if key in _LISTS and isinstance(value, list) else [value]
        if key not in _NOT_TEXT and not all(isinstance(item, str) for item in items):
            raise InputError(f"{path}: {typed} must be text in quotes, not {short_repr(value)}")
        placed = [_placed(key, item, file.parent) for item in items]
        options[key] = placed if key in _LISTS else placed[0]
    if "problem" not in options:
        raise InputError(f'{path} names no problem; add a line such as problem = "riverswim"')
    return options


def _placed(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, dict) and "name" in value:
        return value | {"name": _placed(key, value["name"], folder)}
    if not isinstance(value, str):
        return value
    if "\0" in value:
        raise InputError(f"{key} must not hold a NUL character, as {short_repr(value)} does")
    is_code = key in ("problem", "agents") and re.search(r"\.py(:|$)", value)
    if is_code or key in ("plot", "save", "resume") or (key == "problem" and is_data_file(value)):
        return str(folder / value)
    return value
