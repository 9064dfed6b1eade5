import numpy as np
import pytest

from sortes.core.jit import kernel
from sortes.numerics import cholesky


@kernel
def factor_solve_and_invert(matrix, vector, root, inverse):
    cholesky.factor(matrix, vector.size, 1e-12)
    cholesky.solve_transposed(matrix, vector)
    cholesky.solve(matrix, vector)
    cholesky.invert_factor(matrix, vector.size, root)
    cholesky.invert(matrix, vector.size, inverse)


@pytest.mark.parametrize("size", [1, 7, 8, 9, 32, 33, 70])
def test_agrees_with_lapack_in_the_corner_of_a_larger_matrix(size):
    random = np.random.default_rng(size)
    rows = random.normal(size=(90, 75))
    matrix, vector = rows.T @ rows, random.normal(size=size)
    root, inverse = np.ones((2, 75, 75))
    corner, given = matrix[:size, :size].copy(), vector.copy()
    factor_solve_and_invert(matrix, vector, root, inverse)
    assert np.allclose(np.triu(matrix[:size, :size]), np.linalg.cholesky(corner).T)
    assert np.allclose(vector, np.linalg.solve(corner, given))
    assert np.allclose(root[:size, :size] @ root[:size, :size].T, np.linalg.inv(corner))
    assert np.allclose(inverse[:size, :size], np.linalg.inv(corner))
