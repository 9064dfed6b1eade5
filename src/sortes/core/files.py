"""Reading and writing files so that a failure names the file and loses nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sortes.core.errors import PARSE_ERRORS, InputError, short_repr

PathLike = str | os.PathLike[str]

_LONGEST_PATH, _LONGEST_NAME = 4096, 255


def existing(path: PathLike) -> Path:
    """`path`, which must be a file."""
    file = _as_path(path)
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises in a closed folder)
        raise InputError(f"{file} is a folder" if os.path.isdir(file) else f"no such file: {file}")  # noqa: PTH112
    return file


def writable(path: PathLike) -> Path:
    """`path`, where a file must be possible to write. Check it before long work, not after."""
    file = _as_path(path)
    if not os.access(file.parent, os.W_OK) or not file.parent.is_dir():
        raise InputError(f"cannot write {file}: the folder {file.parent} is missing or read-only")
    if file.exists() and not file.is_file():
        raise InputError(f"cannot write {file}: it is not a plain file")
    return file


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft, with the same suffix, that replaces `path` once it is complete."""
    file = writable(path).resolve()
    draft = file.with_name(f".{secrets.token_hex(8)}{''.join(file.suffixes[-2:])}")
    try:
        draft.touch(mode=file.stat().st_mode if file.exists() else 0o666)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def check_version(path: PathLike, found: object, newest: int) -> None:
    """Refuse a saved file whose format version this release does not know."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(f"{path} has no valid format version")
    if found > newest:
        raise InputError(
            f"{path} has format version {found}, and this Sortes reads up to {newest}; "
            "upgrade Sortes"
        )


@contextmanager
def as_corrupt_file(source: PathLike) -> Iterator[None]:
    """Around code that takes saved data apart: whatever trips it up is the data's fault."""
    try:
        yield
    except PARSE_ERRORS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{source} is damaged: {cause}") from error


def folder(path: PathLike) -> Path:
    """`path` as a folder, which is made if it is missing."""
    made = _as_path(path)
    try:
        made.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {made}: {error.strerror}") from error
    return made


def _as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {type(path).__name__}")
    file = Path(path)
    try:
        lengths = [len(os.fsencode(part)) for part in file.parts]
    except UnicodeEncodeError:
        raise InputError(f"a path cannot hold the characters of {short_repr(str(path))}") from None
    if "\0" in str(file):
        raise InputError(f"a path cannot hold a NUL character: {short_repr(str(path))}")
    if sum(lengths) + len(lengths) > _LONGEST_PATH or max(lengths, default=0) > _LONGEST_NAME:
        raise InputError(f"the path {short_repr(str(path))} is too long")
    return file
