"""Eight numbers side by side.

In Python, lanes are a NumPy array of eight. Compiled (see jit/backend/vectors.py), they are one
LLVM vector, which LLVM maps onto whatever the CPU has. The auto-vectoriser is no substitute: its
run-time checks cost more than a loop over five arms.

Arithmetic, comparisons and bit operators work, with lanes or a scalar on the other side, and round
as scalars do, so every CPU gets the same bits.
"""

from typing import Any

import numpy as np

WIDTH = 8

Lanes = Any


def load(array: Any, start: int, fill: float) -> Lanes:
    """The entries of a contiguous array from `start` on, with `fill` past its end."""
    lanes = np.full(WIDTH, fill, array.dtype)
    lanes[: array.size - start] = array[start : start + WIDTH]
    return lanes


def store(array: Any, start: int, lanes: Lanes) -> None:
    """Write the lanes that fit into a contiguous array, from `start` on."""
    array[start : start + WIDTH] = lanes[: array.size - start]


def load_all(array: Any, start: int) -> Lanes:
    """`load`, a little faster, where all the lanes are known to lie inside the array."""
    return array[start : start + WIDTH].copy()


def store_all(array: Any, start: int, lanes: Lanes) -> None:
    array[start : start + WIDTH] = lanes


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a·b + c. Compiled, it rounds once, on every CPU."""
    return a * b + c


def where(mask: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return np.where(mask, yes, no)


def sqrt(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


def reinterpret(lanes: Lanes) -> Lanes:
    """The same bits, read as uint64 if they were float64, and the other way round."""
    return lanes.view(np.uint64 if lanes.dtype == np.float64 else np.float64)


def replace(lanes: Lanes, lane: int, value: float) -> Lanes:
    return np.where(np.arange(WIDTH) == lane, value, lanes)


def swap(lanes: Lanes, distance: int) -> Lanes:
    """Exchange lanes that lie `distance` apart, which is 1, 2 or 4."""
    return lanes[np.arange(WIDTH) ^ distance]


def bits(mask: Lanes) -> int:
    """An integer whose bit i is set where lane i is true."""
    return int(np.packbits(mask, bitorder="little")[0])


def lowest_bit(flags: int) -> int:
    return (flags & -flags).bit_length() - 1
