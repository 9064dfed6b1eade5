"""Small dense linear algebra for compiled code, where a call to LAPACK costs more than the work.

A factor is an upper triangular R with R′R = A, in the top left corner of a C-contiguous matrix.
Nothing below the diagonal is read.
"""

import math

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import dot
from sortes.numerics.simd.vector import SIMD_WIDTH, load, load_all, multiply_add, store, store_all

# Four sums side by side keep the CPU busy.
STRIP = 4 * SIMD_WIDTH


@compiled(inline=False)
def add_rows(target: Floats, scale: float, multiples: Floats, rows: Floats, first: int) -> None:
    """target += scale · Σ multiples[k] · rows[k], from column `first` on."""
    size = target.size
    zero, whole = load(target, size, 0.0), size - size % STRIP
    for i in range(0, whole, STRIP):
        j, m, n = i + SIMD_WIDTH, i + 2 * SIMD_WIDTH, i + 3 * SIMD_WIDTH
        a = b = c = d = zero
        for k in range(multiples.size):
            row, x = rows[k], multiples[k]
            a = multiply_add(load_all(row, first + i), x, a)
            b = multiply_add(load_all(row, first + j), x, b)
            c = multiply_add(load_all(row, first + m), x, c)
            d = multiply_add(load_all(row, first + n), x, d)
        for start, total in ((i, a), (j, b), (m, c), (n, d)):
            store_all(target, start, load_all(target, start) + scale * total)
    # Only the last columns need masks, which are slow without AVX-512.
    for i in range(whole, size, 2 * SIMD_WIDTH):
        j = min(i + SIMD_WIDTH, size)
        a = b = zero
        for k in range(multiples.size):
            row, x = rows[k, first : first + size], multiples[k]
            a, b = multiply_add(load(row, i, 0.0), x, a), multiply_add(load(row, j, 0.0), x, b)
        store(target, i, load(target, i, 0.0) + scale * a)
        store(target, j, load(target, j, 0.0) + scale * b)


@compiled(inline=False)
def factor(matrix: Floats, size: int, least: float) -> None:
    """Overwrite the upper triangle with its factor.

    `least` is a positive lower bound on the eigenvalues, such as a prior's precision. It keeps
    rounding from making a pivot negative.
    """
    for i in range(size):
        row = matrix[i, i:size]
        add_rows(row, -1.0, matrix[:i, i], matrix, i)
        pivot = math.sqrt(max(row[0], least))
        for start in range(0, row.size, SIMD_WIDTH):
            store(row, start, load(row, start, 0.0) * (1 / pivot))
        row[0] = pivot


@compiled(inline=False)
def solve_transposed(root: Floats, vector: Floats) -> None:
    """Overwrite x with R′⁻¹x, whose squared length is x′A⁻¹x."""
    for start in range(0, vector.size, SIMD_WIDTH):
        end = min(start + SIMD_WIDTH, vector.size)
        for i in range(start, end):
            rest = vector[i]
            for k in range(start, i):
                rest -= vector[k] * root[k, i]
            vector[i] = rest * (1 / root[i, i])
        add_rows(vector[end:], -1.0, vector[start:end], root[start:], end)


@compiled(inline=False)
def solve(root: Floats, vector: Floats) -> None:
    """Overwrite x with R⁻¹x. This turns standard normals into a draw from N(0, A⁻¹).

    After `solve_transposed`, it completes A⁻¹x.
    """
    for end in range(vector.size, 0, -SIMD_WIDTH):
        start = max(end - SIMD_WIDTH, 0)
        for i in range(start, end):
            vector[i] -= dot(vector[end:], root[i, end : vector.size])
        for i in range(end - 1, start - 1, -1):
            rest = vector[i]
            for k in range(end - 1, i, -1):
                rest -= vector[k] * root[i, k]
            vector[i] = rest * (1 / root[i, i])


@compiled(inline=False)
def invert_factor(root: Floats, size: int, out: Floats) -> None:
    """Write S = R⁻¹, for which SS′ = A⁻¹, to another matrix, with zeros below the diagonal."""
    for i in range(size - 1, -1, -1):
        for j in range(size):
            out[i, j] = 0.0
        for start in range(i + 1, size, STRIP):
            end = min(start + STRIP, size)
            add_rows(out[i, start:end], -1 / root[i, i], root[i, i + 1 : end], out[i + 1 :], start)
        out[i, i] = 1 / root[i, i]


@compiled(inline=False)
def invert(root: Floats, size: int, out: Floats) -> None:
    """Write the whole of A⁻¹ to another matrix, by Takahashi's recurrence."""
    for i in range(size - 1, -1, -1):
        scale, multiples, row = 1 / root[i, i], root[i, i + 1 : size], out[i, i + 1 : size]
        for j in range(row.size):
            row[j] = 0.0
        add_rows(row, -scale, multiples, out[i + 1 :], i + 1)
        for j in range(row.size):
            out[i + 1 + j, i] = row[j]
        out[i, i] = scale * (scale - dot(multiples, row))
