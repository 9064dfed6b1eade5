"""Parquet files."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from sortes.core.errors import InputError
from sortes.tables.formats.source import LINE, Source
from sortes.tables.inference.header import distinct_names

_ROWS_AT_ONCE = 1 << 20
_SMALL_BYTES = 32 << 20
_TRIAL = """
import sys, polars
path, *places = sys.argv[1:]
scan = polars.scan_parquet(path, glob=False)
chosen = scan.select(polars.nth(*map(int, places))) if places else scan
rows = sum(batch.height for batch in chosen.collect_batches())
sys.exit(rows != scan.select(polars.len()).collect().item())
"""


def open_parquet(path: Path) -> Source:
    # Of a large file, only the columns that are wanted are worth reading twice.
    small = path.stat().st_size <= _SMALL_BYTES
    _require_sound(path, [] if small else [0])
    scan = pl.scan_parquet(path, glob=False)
    names = distinct_names(scan.collect_schema().names())

    def batches(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        places = [names.index(column) for column in columns]
        if not small:
            _require_sound(path, places)
        chosen = scan.select(pl.nth(place).alias(names[place]) for place in places)
        for start in range(0, scan.select(pl.len()).collect().item(), _ROWS_AT_ONCE):
            yield chosen.slice(start, _ROWS_AT_ONCE).collect().with_row_index(LINE, start + 1)

    return Source(str(path), names, batches)


def _require_sound(path: Path, places: Sequence[int]) -> None:
    """Damage can make Polars panic or abort, so another process reads these columns, or all."""
    trial = subprocess.run(
        [sys.executable, "-P", "-c", _TRIAL, path, *map(str, places)],
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "RUST_BACKTRACE": "0"},
    )
    if trial.returncode:
        raise InputError(f"cannot read {path}: it is not a complete, undamaged Parquet file")
