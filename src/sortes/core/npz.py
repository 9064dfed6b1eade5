"""Reading the arrays of an .npz file, which may be damaged or may not be one."""

import tokenize
import zipfile
import zlib
from typing import Any

import numpy as np

from sortes.core import files
from sortes.core.errors import InputError

_DAMAGE = (
    *(EOFError, MemoryError, OSError, RuntimeError, TypeError, ValueError),
    *(SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


def read_arrays(path: files.PathLike, most_bytes: int) -> dict[str, Any]:
    file = files.existing(path)
    try:
        with zipfile.ZipFile(file) as packed:
            if sum(member.file_size for member in packed.infolist()) > most_bytes:
                raise ValueError(f"it unpacks to over {most_bytes >> 30} GiB")
        with np.load(file, allow_pickle=False) as stored:
            return {name: np.asarray(stored[name]) for name in stored}
    except _DAMAGE as error:
        raise InputError(f"{file} is damaged, or is not an .npz file: {error}") from error
