"""Opening a table that may have a file, a sheet or a column for each arm."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from sortes.core.errors import InputError, option
from sortes.logs.analyze.wide import ARM, from_wide, has_metrics
from sortes.tables.formats.opening import is_path, open_sheets, open_source
from sortes.tables.formats.source import Source, polars_errors
from sortes.tables.inference import column_names
from sortes.tables.stacking import stack

MAX_FILES = 10_000


def open_arms(
    data: Any, sheet: str | None, named: Collection[str], *, wide: bool, blank: str | None
) -> tuple[Source, str | None]:
    """The table, and its column of arms if the reshaping made that.

    `named` are the names that the user gave in options, each as its `column_names.key`.
    """
    source, origin = _stacked(data, sheet, named, wide)
    # The files or sheets are the arms, unless the user gave them another role.
    if origin and column_names.key(origin) not in named:
        arms = column_names.candidates("arm", source.columns)
        if has_metrics(source.columns, named) if wide else not arms:
            return source, origin
        vague = [arm for arm in arms if not column_names.is_usual("arm", arm)]
        if vague and not wide and column_names.key(vague[0]) not in named:
            raise InputError(
                f"{source.name}: the arm could be in {vague[0]!r}, or be the {origin}; "
                f"say {option('arm', vague[0])} or {option('arm', origin)}"
            )
    if not wide:
        return source, None
    with polars_errors(source.name):
        return from_wide(source, {*named, origin} if origin else named, blank), ARM


def _stacked(
    data: Any, sheet: str | None, named: Collection[str], wide: bool
) -> tuple[Source, str | None]:
    """One table of all the files or sheets, and its column that tells those apart."""
    if isinstance(data, list | tuple) and data and all(map(is_path, data)):
        if len(data) > MAX_FILES:
            raise InputError(f"there may be at most {MAX_FILES:,} files")
        if len(data) > 1:
            source = stack(_by_file(data, sheet), "file")
            return source, source.columns[-1]
        data = data[0]
    sheets = open_sheets(data, sheet)
    if len(sheets) == 1:
        return next(iter(sheets.values())), None
    # Sheets that each have their own arms may be separate experiments, or copies of one.
    has_arms = any(column_names.candidates("arm", each.columns) for each in sheets.values())
    alike = len({column_names.known(each.columns) for each in sheets.values()}) == 1
    if wide or "sheet" in named or (alike and not has_arms):
        source = stack(sheets, "sheet")
        return source, source.columns[-1]
    each = f", or analyze each with {option('by', 'sheet')}" if alike else ""
    raise InputError(
        f"{data} has the sheets {', '.join(sheets):.300}; pick one with {option('sheet')}{each}"
    )


def _by_file(paths: Sequence[Any], sheet: str | None) -> dict[str, Source]:
    sources = [open_source(path, sheet) for path in paths]
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("a file is listed twice")
    stems = [Path(Path(path).name.removesuffix(".gz")).stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else map(str, paths)
    return dict(zip(names, sources, strict=True))
