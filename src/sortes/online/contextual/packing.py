"""Arrays in JSON. Spelling out their digits would take most of the time, and most are zeros."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, short_repr


def pack(array: Floats) -> dict[str, Any]:
    nonzero = array != 0
    packed = {
        "shape": list(array.shape),
        "float64": _encode(array[nonzero].astype("<f8").tobytes()),
    }
    if not nonzero.all():
        packed["nonzero"] = _encode(zlib.compress(np.packbits(nonzero).tobytes(), 1))
    return packed


def unpack(name: str, saved: Any, shape: tuple[int, ...], low: float, high: float) -> Floats:
    """An array of this shape and range, from `pack` or from nested lists."""
    listed = None if isinstance(saved, dict) else checks.floats(short_repr(name), saved)
    found = tuple(saved["shape"]) if listed is None else listed.shape
    # Nested lists lose the axes after an empty one.
    if found != shape and (math.prod(found) or math.prod(shape)):
        raise InputError(f"{short_repr(name)} has the shape {short_repr(found)}, not {shape}")
    values = np.frombuffer(_decode(saved["float64"]), "<f8") if listed is None else listed
    if not ((low <= values) & (values <= high)).all():
        raise InputError(f"{short_repr(name)} must hold numbers from {low:g} to {high:g}")
    if listed is not None or "nonzero" not in saved:
        return values.astype(np.float64).reshape(shape)
    array = np.zeros(math.prod(shape))
    try:
        bits = zlib.decompressobj().decompress(_decode(saved["nonzero"]), array.size // 8 + 1)
    except zlib.error as error:
        raise InputError(f"{short_repr(name)} cannot be unpacked: {error}") from None
    array[np.unpackbits(np.frombuffer(bits, np.uint8), count=array.size).view(bool)] = values
    return array.reshape(shape)


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decode(text: str) -> bytes:
    return base64.b64decode(text, validate=True)
