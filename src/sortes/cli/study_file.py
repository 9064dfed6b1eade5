"""A study written down: a TOML file whose keys are the options of `sortes run` or `sweep`."""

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
_LISTS = ("problems", "agents", "save", "where", "ends")
_TYPES = {
    **dict.fromkeys(("steps", "runs", "seed", "batch", "delay"), int),
    **dict.fromkeys(("checkpoints", "workers", "horizon"), int),
    **dict.fromkeys(("fast_forward", "realized", "pool"), bool),
}
# The library checks these; every other value must be text.
_NOT_TEXT = {*_TYPES, "problem", "problems", "agents", "size", "start", "ends"}


def read_study(path: str, keys: Collection[str], problem_key: str) -> dict[str, Any]:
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
        key = problem_key if key == "problem" else _ALIASES.get(key, key)
        if key == "problems" != problem_key:
            raise InputError(f"{path} lists problems, so it is a sweep; say sortes sweep {path}")
        if key not in keys:
            raise InputError(f"{path}: {unknown('key', typed, sorted(keys))}")
        if key in options:
            raise InputError(f"{path} sets {key} twice, the second time as {short_repr(typed)}")
        if key == "where" and isinstance(value, dict):
            from sortes.tables import conditions

            value = [f"{column}={wanted}" for column, wanted in conditions(value)]
        if key in _TYPES and isinstance(value, str):
            value = read_value(f"{path}: {typed}", value, _TYPES[key])
        items = value if key in _LISTS and isinstance(value, list) else [value]
        if key not in _NOT_TEXT and not all(isinstance(item, str) for item in items):
            raise InputError(f"{path}: {typed} must be text in quotes, not {short_repr(value)}")
        resolved = [_relative_to(key, item, file.parent) for item in items]
        options[key] = resolved if key in _LISTS else resolved[0]
    if not options.get(problem_key):
        raise InputError(f'{path} names no problem; add a line such as problem = "riverswim"')
    return options


def _relative_to(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, dict) and "name" in value:
        return value | {"name": _relative_to(key, value["name"], folder)}
    if not isinstance(value, str):
        return value
    if "\0" in value:
        raise InputError(f"{key} must not hold a NUL character, as {short_repr(value)} does")
    is_problem = key in ("problem", "problems")
    is_code = (is_problem or key == "agents") and re.search(r"\.py(:|$)", value)
    if is_code or key in ("plot", "save", "resume") or (is_problem and is_data_file(value)):
        return str(folder / value)
    return value
