"""Evaluating a policy from incomplete factors, by the adaptive "simpler GMRES".

The method is Jiránek and Rozložník's (2010). With exact factors it takes one step.
"""

import math

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.arrays import combine, dot, span
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.ilu import Factors, substitute
from sortes.planning.solvers.policy_matrix import PolicyRows, follow

DIRECTIONS = 24


@compiled(inline=False)
def refine(
    model: SparseMDP,
    picked: PolicyRows,
    discount: float,
    lu: Factors,
    values: Floats,
    goal: float,
    space: Floats,
) -> tuple[float, int]:
    """Move `values` to the policy's, up to a constant, until the residual's span is `goal`.

    Returns the residual's constant part, and the steps taken: DIRECTIONS if the goal was missed.
    `space` has 2·DIRECTIONS + 1 rows.
    """
    source = residual = space[0]
    follow(model, picked, discount, 1.0, values, residual)
    gain = _centre(residual)
    goal, count = max(goal, 1e-13 * span(residual)), 0
    while count < DIRECTIONS and span(residual) > goal:
        step, image = space[2 * count + 1], space[2 * count + 2]
        substitute(lu, source, step)
        follow(model, picked, discount, 0.0, step, image)
        _centre(image)
        for other in range(count):
            overlap = dot(image, space[2 * other + 2])
            combine(step, 1.0, space[2 * other + 1], -overlap, 0.0)
            combine(image, 1.0, space[2 * other + 2], -overlap, 0.0)
        length = math.sqrt(dot(image, image))
        if not 0 < length < np.inf:
            count = DIRECTIONS
            break
        combine(step, 1 / length, step, 0.0, 0.0)
        combine(image, 1 / length, image, 0.0, 0.0)
        reach, before = dot(image, residual), dot(residual, residual)
        combine(values, 1.0, step, -reach, 0.0)
        combine(residual, 1.0, image, -reach, 0.0)
        source = residual if reach * reach > 0.2 * before else image
        count += 1
    if count:
        follow(model, picked, discount, 1.0, values, residual)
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
