"""A study on disk: .npz to open again, and .csv or .json for other tools."""

import csv
import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sortes.core import files, text
from sortes.core.errors import InputError
from sortes.core.npz import read_arrays
from sortes.study.engine.job import MAX_RESULT_BYTES
from sortes.study.results.result import Comparison, Result, Setup

FORMAT, VERSION = "sortes.study", 2
_ARRAYS = ("times", "regret", "realized_regret", "visits")
_MOST_AGENTS_BYTES = 8 * MAX_RESULT_BYTES


def check_path(path: files.PathLike) -> Path:
    target = files.writable(path)
    if target.suffix.lower() not in _WRITERS:
        raise InputError(f"cannot save to {target}: end the name in .npz, .csv or .json")
    return target


def save_study(results: Sequence[Result], path: files.PathLike, *, single: bool) -> None:
    write = _WRITERS[check_path(path).suffix.lower()]
    entries = [
        {"label": r.label, "display_name": r.display_name, **dataclasses.asdict(r.setup)}
        for r in results
    ]
    header = {"format": FORMAT, "version": VERSION, "single": single, "results": entries}
    with files.replacing(path) as draft:
        write(results, header, draft)


def load_study(path: files.PathLike) -> Result | Comparison:
    saved = read_arrays(path, _MOST_AGENTS_BYTES)
    with files.as_corrupt_file(path):
        header = json.loads(str(saved.get("header", {})))
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved study")
    files.check_version(path, header.get("version"), VERSION)
    with files.as_corrupt_file(path):
        results = [_result(saved, i, entry) for i, entry in enumerate(header["results"])]
        first = results[0]
        return first if header["single"] else Comparison(results)


def _result(saved: dict[str, Any], place: int, entry: dict[str, Any]) -> Result:
    label = str(entry.pop("label"))
    display_name = str(entry.pop("display_name", label))
    times, regret, realized, visits = (saved[f"{name}_{place}"] for name in _ARRAYS)
    fits = regret.size and regret.shape == realized.shape == (len(visits), *times.shape)
    kinds = "".join(array.dtype.kind for array in (times, regret, realized, visits))
    if not (fits and times.ndim == 1 and kinds == "iffi"):
        raise ValueError(f"the arrays of {label} do not fit together")
    if not (np.isfinite(regret).all() and np.isfinite(realized).all()):
        raise ValueError(f"a regret of {label} is not finite")
    return Result(label, Setup(**entry), times, regret, realized, visits, display_name)


def _write_npz(results: Sequence[Result], header: dict[str, Any], path: Path) -> None:
    arrays = {f"{name}_{i}": getattr(r, name) for i, r in enumerate(results) for name in _ARRAYS}
    with path.open("wb") as file:
        np.savez(file, header=json.dumps(header), **arrays)


def _write_json(results: Sequence[Result], header: dict[str, Any], path: Path) -> None:
    entries = [
        entry | {name: getattr(result, name).tolist() for name in _ARRAYS}
        for entry, result in zip(header["results"], results, strict=True)
    ]
    path.write_text(json.dumps(header | {"results": entries}, allow_nan=False), encoding="utf-8")


def _write_csv(results: Sequence[Result], header: dict[str, Any], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["agent", "run", "step", "regret", "realized_regret"])
        for result in results:
            label, times = text.spreadsheet_safe(result.label), result.times.tolist()
            for run in range(result.runs):
                curves = result.regret[run].tolist(), result.realized_regret[run].tolist()
                writer.writerows((label, run, *row) for row in zip(times, *curves, strict=True))


_WRITERS = {".npz": _write_npz, ".json": _write_json, ".csv": _write_csv}
