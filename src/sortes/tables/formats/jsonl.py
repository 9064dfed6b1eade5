"""JSON Lines: one object a line."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

import polars as pl

from sortes.core.errors import InputError, short_repr
from sortes.tables.formats.blocks import SAMPLE_BYTES, blocks, decode, sampled_blocks
from sortes.tables.formats.source import LINE, Source
from sortes.tables.inference.header import distinct_names


def open_json_lines(path: Path) -> Source:
    keys = _keys(path, decode(path, next(blocks(path, SAMPLE_BYTES), b""), 1), 1)
    names = distinct_names(keys)

    def frames(
        read: Callable[[Path], Iterator[bytes]], columns: Sequence[str]
    ) -> Iterator[pl.DataFrame]:
        schema = {keys[names.index(column)]: pl.String for column in columns}
        line = 1
        for block in read(path):
            text = decode(path, block, line)
            encoded = text.encode()
            filled = pl.read_lines(encoded)[:, 0].str.strip_chars() != ""
            try:
                frame = pl.read_ndjson(encoded, schema=schema)
                frame.columns = list(columns)
                yield frame.with_columns((filled.arg_true() + line).alias(LINE))
            except pl.exceptions.PolarsError:
                _keys(path, text, line)
                raise
            line += len(filled)

    batches, sample = partial(frames, blocks), partial(frames, sampled_blocks)
    return Source(str(path), names, batches, "line {}".format, ",", sample=sample)


def _keys(path: Path, lines: str, first_line: int) -> list[str]:
    """The keys of these objects. Unlike Polars, it names a line that is not one."""
    decoder, keys = json.JSONDecoder(parse_constant=_refuse_constant), {}
    for line, text in enumerate(lines.split("\n"), first_line):
        try:
            record = decoder.decode(text.strip() or "{}")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{path}, line {line}: expected one JSON object, not {short_repr(text)}"
            )
        keys.update(record)
    return list(keys)


def _refuse_constant(name: str) -> NoReturn:
    raise InputError(f"JSON has no {name}; write null for a gap")
