"""Square roots of a posterior covariance, one observation at a time (Potter's form)."""

import math

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import axpy, dot
from sortes.numerics.cholesky import add_rows

# Precision is dropped if it is below the first share of the prior's, or the second of the data's.
_NEGLIGIBLE, _ROUNDING = 1e-10, 1e-13


@compiled(inline=False)
def project(cov_sqrt: Floats, row: Floats, out: Floats) -> float:
    """Write S′x, and return its length, which is the posterior sd of x′θ."""
    for j in range(out.size):
        out[j] = 0.0
    add_rows(out, 1.0, row, cov_sqrt, 0)
    return math.sqrt(dot(out, out))


@compiled
def observe(cov_sqrt: Floats, projected: Floats, sd: float, noise: float, gains: Floats) -> None:
    """Condition on x′θ plus noise of this variance, given S′x. Writes SS′x to `gains`."""
    variance = sd * sd + noise
    shrink = -1 / (variance + math.sqrt(noise * variance))
    for i in range(projected.size):
        gains[i] = dot(cov_sqrt[i], projected)
        axpy(cov_sqrt[i], gains[i] * shrink, projected)


@compiled(inline=False)
def from_low_rank(
    gram: Floats, variances: Floats, rows: Floats, cov_sqrt: Floats, work: Floats
) -> bool:
    """Write a square root of (diag(1 / variances) + gram)⁻¹, if `rows` can hold the rank of gram.

    Pivoted Cholesky splits the upper triangle of `gram` into a few `rows`, which are then observed.
    That costs rank · columns², where a full factorisation costs columns³.
    """
    left, size, rank, largest = work[0], variances.size, 0, 0.0
    for j in range(size):
        left[j] = gram[j, j] * variances[j]
        largest = max(largest, left[j])
    while True:
        pivot = 0
        for j in range(size):
            pivot = j if left[j] > left[pivot] else pivot
        if left[pivot] <= max(_NEGLIGIBLE, _ROUNDING * largest):
            break
        if rank == len(rows):
            return False
        row, scale = rows[rank], math.sqrt(variances[pivot] / left[pivot])
        for j in range(size):
            row[j] = gram[min(pivot, j), max(pivot, j)]
        for k in range(rank):
            axpy(row, -rows[k, pivot], rows[k])
        for j in range(size):
            row[j] *= scale
            left[j] -= row[j] * row[j] * variances[j]
        left[pivot], rank = 0.0, rank + 1
    for i in range(size):
        for j in range(size):
            cov_sqrt[i, j] = 0.0
        cov_sqrt[i, i] = math.sqrt(variances[i])
    for k in range(rank):
        observe(cov_sqrt, work[0], project(cov_sqrt, rows[k], work[0]), 1.0, work[1])
    return True
