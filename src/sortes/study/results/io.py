"""A study on disk: .npz to open again, and .csv or .json for other tools."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sortes.core import files, text
from sortes.core.errors import InputError
from sortes.core.npz import read_arrays
from sortes.study.results.measurements import Measurements, Setup

FORMAT, VERSION = "sortes.study", 2
MAX_STUDY_BYTES = 32 * 2**30
TABLE_SUFFIXES = (".tex", ".md")
_ARRAYS = ("times", "regret", "realized_regret", "visits")
_OPTIONAL_ARRAYS = ("totals", "means", "reward", "episodes")
_SETTINGS = ("problem_settings", "agent_settings")


def check_path(path: files.PathLike) -> Path:
    target = files.writable(path)
    if target.suffix.lower() not in (*_WRITERS, *TABLE_SUFFIXES):
        raise InputError(
            f"cannot save to {target}: end the name in .npz, .csv or .json for the runs, "
            "or in .tex or .md for the summary"
        )
    return target


def write_study(results: Sequence[Measurements], path: Path, *, single: bool, sweep: bool) -> None:
    entries = [
        {"label": result.label, "display_name": result.display_name}
        | dataclasses.asdict(result.setup)
        | {name: getattr(result, name) for name in _SETTINGS}
        for result in results
    ]
    header = {"format": FORMAT, "version": VERSION, "single": single, "sweep": sweep}
    with files.replacing(path) as draft:
        _WRITERS[path.suffix.lower()](results, header | {"results": entries}, draft)


def read_study(path: files.PathLike) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The fields of each result, and the file's header."""
    saved = read_arrays(path, MAX_STUDY_BYTES)
    with files.as_corrupt_file(path):
        header = json.loads(str(saved.get("header", {})))
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved study")
    files.check_version(path, header.get("version"), VERSION)
    with files.as_corrupt_file(path):
        return [_fields(saved, i, entry) for i, entry in enumerate(header["results"])], header


def run_columns(results: Sequence[Measurements], with_problem: bool) -> dict[str, Any]:
    """A row for each checkpoint of each run, as Polars series."""
    import polars as pl

    source = np.repeat(np.arange(len(results)), [result.regret.size for result in results])

    def repeated(values: list[Any]) -> Any:
        mixed = len({isinstance(value, str) for value in values if value is not None}) > 1
        listed = [value if value is None or not mixed else str(value) for value in values]
        return pl.Series(listed, strict=False).gather(source)

    def joined(arrays: Any) -> Any:
        return pl.Series(np.concatenate([array.ravel() for array in arrays]), nan_to_null=True)

    columns = {"problem": repeated([r.setup.title for r in results])} if with_problem else {}
    columns["agent"] = repeated([result.label for result in results])
    columns["run"] = joined(np.arange(r.runs).repeat(r.times.size) for r in results)
    columns["step"] = joined(np.tile(r.times, r.runs) for r in results)
    if any(result.reward is None for result in results):
        columns["regret"] = joined(result.regret for result in results)
        columns["realized_regret"] = joined(result.realized_regret for result in results)
    for name in ("reward", "episodes"):
        curves = [(getattr(result, name), result.regret) for result in results]
        if any(curve is not None for curve, _ in curves):
            columns[name] = joined(like * np.nan if c is None else c for c, like in curves)
    settings = [result.problem_settings | result.agent_settings for result in results]
    for name in dict.fromkeys(name for values in settings for name in values):
        columns[name] = repeated([values.get(name) for values in settings])
    return columns


def _fields(saved: dict[str, Any], index: int, entry: dict[str, Any]) -> dict[str, Any]:
    label = str(entry.pop("label"))
    names = {"label": label, "display_name": str(entry.pop("display_name", label))}
    settings = {name: dict(entry.pop(name, {})) for name in _SETTINGS}
    arrays = {name: saved[f"{name}_{index}"] for name in _ARRAYS}
    times, regret, realized, visits = arrays.values()
    optional = {name: saved.get(f"{name}_{index}") for name in _OPTIONAL_ARRAYS}
    shapes = visits.shape, visits.shape, regret.shape, regret.shape
    fits = regret.size and regret.shape == realized.shape == (len(visits), *times.shape)
    fits = fits and all(
        array is None or (array.shape == shape and array.dtype.kind in "if")
        for array, shape in zip(optional.values(), shapes, strict=True)
    )
    kinds = "".join(array.dtype.kind for array in arrays.values())
    if not (fits and times.ndim == 1 and kinds == "iffi"):
        raise ValueError(f"the arrays of {label} do not fit together")
    shown = (regret, realized) if optional["reward"] is None else (optional["reward"],)
    if not np.isfinite(shown).all():
        raise ValueError(f"a regret of {label} is not finite")
    return names | settings | arrays | optional | {"setup": Setup(**entry)}


def _arrays(result: Measurements) -> dict[str, Any]:
    arrays = {name: getattr(result, name) for name in (*_ARRAYS, *_OPTIONAL_ARRAYS)}
    return {name: array for name, array in arrays.items() if array is not None}


def _write_npz(results: Sequence[Measurements], header: dict[str, Any], path: Path) -> None:
    arrays = {f"{name}_{i}": a for i, r in enumerate(results) for name, a in _arrays(r).items()}
    with path.open("wb") as file:
        np.savez(file, header=json.dumps(header), **arrays)


def _write_json(results: Sequence[Measurements], header: dict[str, Any], path: Path) -> None:
    def listed(array: Any) -> Any:
        if np.isnan(array).any():
            array = np.where(np.isnan(array), np.array(None), array)
        return array.tolist()

    entries = [
        entry | {name: listed(array) for name, array in _arrays(result).items()}
        for entry, result in zip(header["results"], results, strict=True)
    ]
    path.write_text(json.dumps(header | {"results": entries}, allow_nan=False), encoding="utf-8")


def _write_csv(results: Sequence[Measurements], header: dict[str, Any], path: Path) -> None:
    import polars as pl

    frame = pl.DataFrame(run_columns(results, header["sweep"]))
    for column in frame.select(pl.col(pl.String)):
        safe = {value: text.spreadsheet_safe(value) for value in column.drop_nulls().unique()}
        frame = frame.with_columns(column.replace(safe))
    frame.write_csv(path, line_terminator="\r\n")


_WRITERS = {".npz": _write_npz, ".json": _write_json, ".csv": _write_csv}
