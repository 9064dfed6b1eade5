"""Eight numbers side by side.

In Python, lanes are a NumPy array of eight. Compiled (see jit/backend/vectors.py), they are one
LLVM vector, which LLVM maps onto whatever the CPU has. The auto-vectoriser is no substitute: its
run-time checks cost more than a loop over five arms.

Arithmetic, comparisons and bit operators work, with lanes or a scalar on the other side, and round
as scalars do, so every CPU gets the same bits.
"""

from typing import Any

import numpy as np

SIMD_WIDTH = 8

Vec = Any


def load(array: Any, start: int, fill: float) -> Vec:
    """The entries of a contiguous array from `start` on, with `fill` past its end."""
    lanes = np.full(SIMD_WIDTH, fill, array.dtype)
    lanes[: array.size - start] = array[start : start + SIMD_WIDTH]
    return lanes


def store(array: Any, start: int, lanes: Vec) -> None:
    """Write the lanes that fit into a contiguous array, from `start` on."""
    array[start : start + SIMD_WIDTH] = lanes[: array.size - start]


def load_all(array: Any, start: int) -> Vec:
    """`load`, a little faster, where all the lanes are known to lie inside the array."""
    return array[start : start + SIMD_WIDTH].copy()


def store_all(array: Any, start: int, lanes: Vec) -> None:
    array[start : start + SIMD_WIDTH] = lanes


def multiply_add(a: Vec, b: Vec, c: Vec) -> Vec:
    """a·b + c. Compiled, it rounds once, on every CPU."""
    return a * b + c


def where(mask: Vec, yes: Vec, no: Vec) -> Vec:
    return np.where(mask, yes, no)


def sqrt(lanes: Vec) -> Vec:
    return np.sqrt(lanes)


def reinterpret(lanes: Vec) -> Vec:
    """The same bits, read as uint64 if they were float64, and the other way round."""
    return lanes.view(np.uint64 if lanes.dtype == np.float64 else np.float64)


def replace(lanes: Vec, lane: int, value: float) -> Vec:
    return np.where(np.arange(SIMD_WIDTH) == lane, value, lanes)


def swap(lanes: Vec, distance: int) -> Vec:
    """Exchange lanes that lie `distance` apart, which is 1, 2 or 4."""
    return lanes[np.arange(SIMD_WIDTH) ^ distance]


def bits(mask: Vec) -> int:
    """An integer whose bit i is set where lane i is true."""
    return int(np.packbits(mask, bitorder="little")[0])


def lowest_bit(flags: int) -> int:
    return (flags & -flags).bit_length() - 1
