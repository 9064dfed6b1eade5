"""Evaluating a policy from incomplete factors, by the adaptive "simpler GMRES".

The method is Jiránek and Rozložník's (2010). With exact factors it takes one step.
"""

import math

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import combine, dot, span
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.ilu import ILUFactors, substitute
from sortes.planning.solvers.policy_matrix import PolicyMatrix, policy_residual

KRYLOV_DIMENSION = 24


@compiled(inline=False)
def gmres(
    model: SparseMDP,
    matrix: PolicyMatrix,
    discount: float,
    lu: ILUFactors,
    values: Floats,
    goal: float,
    space: Floats,
) -> tuple[float, int]:
    """Move `values` to the policy's, up to a constant, until the residual's span is `goal`.

    Returns the residual's constant part, and the steps taken: KRYLOV_DIMENSION if the goal was
    missed. `space` has 2·KRYLOV_DIMENSION + 1 rows.
    """
    source = residual = space[0]
    policy_residual(model, matrix, discount, 1.0, values, residual)
    gain = _centre(residual)
    goal, count = max(goal, 1e-13 * span(residual)), 0
    while count < KRYLOV_DIMENSION and span(residual) > goal:
        step, image = space[2 * count + 1], space[2 * count + 2]
        substitute(lu, source, step)
        policy_residual(model, matrix, discount, 0.0, step, image)
        _centre(image)
        for other in range(count):
            overlap = dot(image, space[2 * other + 2])
            combine(step, 1.0, space[2 * other + 1], -overlap, 0.0)
            combine(image, 1.0, space[2 * other + 2], -overlap, 0.0)
        length = math.sqrt(dot(image, image))
        if not 0 < length < np.inf:
            count = KRYLOV_DIMENSION
            break
        combine(step, 1 / length, step, 0.0, 0.0)
        combine(image, 1 / length, image, 0.0, 0.0)
        reach, before = dot(image, residual), dot(residual, residual)
        combine(values, 1.0, step, -reach, 0.0)
        combine(residual, 1.0, image, -reach, 0.0)
        source = residual if reach * reach > 0.2 * before else image
        count += 1
    if count:
        policy_residual(model, matrix, discount, 1.0, values, residual)
        gain = _centre(residual)
    return gain, count


@compiled(inline=False)
def _centre(vector: Floats) -> float:
    """Subtract the mean, and return it."""
    total = 0.0
    for i in range(vector.size):
        total += vector[i]
    combine(vector, 1.0, vector, 0.0, -total / vector.size)
    return total / vector.size
