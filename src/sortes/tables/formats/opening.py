"""Opening a table of any format: text, Parquet, JSON Lines, a workbook or a data frame."""

import os
from pathlib import Path
from typing import Any

from sortes.core import checks, files
from sortes.core.errors import InputError, option
from sortes.tables.formats import dataframe
from sortes.tables.formats.csv import open_delimited
from sortes.tables.formats.jsonl import open_json_lines
from sortes.tables.formats.parquet import open_parquet
from sortes.tables.formats.source import Source, polars_errors


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def open_source(data: Any, sheet: str | None) -> Source:
    """The one table in a file or a data frame."""
    sheets = open_sheets(data, sheet)
    if len(sheets) > 1:
        raise InputError(
            f"{data} has the sheets {', '.join(sheets):.300}; pick one with {option('sheet')}"
        )
    return next(iter(sheets.values()))


def open_sheets(data: Any, sheet: str | None) -> dict[str, Source]:
    """Each table by the name of its sheet. Only a workbook can have more than one."""
    if sheet is not None:
        checks.text("sheet", sheet)
    if not is_path(data):
        with polars_errors(dataframe.NAME):
            return {"": dataframe.open_frame(data)}
    path = files.existing(data)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    with polars_errors(path):
        if suffix in (".xlsx", ".xlsm"):
            from sortes.tables.formats.xlsx import open_workbook

            return open_workbook(path, sheet)
        if sheet is not None:
            raise InputError(f"{path} is not an .xlsx workbook, so it has no sheet {sheet!r}")
        if suffix in (".parquet", ".pq"):
            return {"": open_parquet(path)}
        if suffix in (".jsonl", ".ndjson", ".json"):
            return {"": open_json_lines(path)}
        return {"": open_delimited(path)}
