"""Text files, plain or gzipped, read a block at a time so that memory stays small."""

import gzip
import io
import itertools
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sortes.core.errors import InputError

T = TypeVar("T")

BLOCK_BYTES = 8 << 20
SAMPLE_BYTES, _WINDOW_BYTES = 1 << 20, 1 << 15
MAX_LINE_BYTES = 8 << 20
MAX_TEXT_BYTES = 50 << 30
_MAX_LINES_PER_CELL = 1000


def blocks(path: Path, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Whole lines, about `size` bytes at a time, never cut inside a quoted cell."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            while block := stream.read(size):
                if stream.tell() > MAX_TEXT_BYTES:
                    raise InputError(f"{path} holds over {MAX_TEXT_BYTES >> 30} GB of text")
                block += _rest_of_record(path, stream, block.count(b'"') if b'"' in block else 0)
                yield block if b"\n" in block else block.replace(b"\r", b"\n")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is not a complete gzip file: {error}") from None


def sampled_blocks(path: Path) -> Iterator[bytes]:
    """One block, of short runs of lines from the start of the file to its end."""
    step = 1 + path.stat().st_size // SAMPLE_BYTES
    yield b"".join(itertools.islice(blocks(path, _WINDOW_BYTES), 0, None, step))


def ahead(items: Iterator[T]) -> Iterator[T]:
    """The same items, each made in another thread while the one before is used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def decode(path: Path, block: bytes, first_line: int) -> str:
    try:
        return block.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + block.count(b"\n", 0, error.start)
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def _rest_of_record(path: Path, stream: io.BufferedIOBase, quotes: int) -> bytes:
    rest = b""
    for _ in range(_MAX_LINES_PER_CELL):
        line = stream.readline(MAX_LINE_BYTES)
        rest += line
        if len(line) == MAX_LINE_BYTES:
            raise InputError(f"{path} has a line of over {MAX_LINE_BYTES >> 20} MB")
        quotes += line.count(b'"')
        if quotes % 2 == 0 or len(rest) > MAX_LINE_BYTES:
            break
    return rest
