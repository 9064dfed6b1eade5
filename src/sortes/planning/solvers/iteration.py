"""The two solvers behind every criterion: one for models that mix fast, one for all the rest.

Both drive the span of the Bellman residual below a tolerance, and keep values only up to a
constant. A discount very near 1 thus gives the gain and the bias, while no policy, however many
recurrent classes it has, makes the equations singular.
"""

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.arrays import bounds, combine, lower, sort, span
from sortes.planning.model.sparse import SparseMDP, backup
from sortes.planning.solvers.gmres import KRYLOV_DIMENSION, gmres
from sortes.planning.solvers.ilu import factorize, new_factors
from sortes.planning.solvers.policy_matrix import PolicyMatrix, new_policy_matrix, policy_residual

ROUNDING = 2e-15
EXACT_STATES = 64
_SWEEPS, _MAX_ROUNDS = 5, 100
_FIRST_DROP = 0.02


@kernel
def modified_policy_iteration(
    model: SparseMDP,
    discount: float,
    tolerance: float,
    max_stalls: int,
    values: Floats,
    policy: Ints,
) -> tuple[float, float]:
    """Modified policy iteration, until `max_stalls` rounds have failed to halve the residual.

    Returns the residual's range.
    """
    matrix, size = new_policy_matrix(model), values.size
    residual, margins, earlier = np.empty(size), np.empty(size), np.empty(size)
    for state in range(size):
        margins[state], earlier[state] = -1.0, values[state]
    before = np.inf
    for done in range(1, _MAX_ROUNDS + 1):
        _improve(model, matrix, discount, values, earlier, margins, policy, residual)
        low, high = bounds(residual)
        max_stalls -= high - low > before / 2
        before = high - low
        if not before > tolerance or max_stalls == 0 or done == _MAX_ROUNDS:
            break
        combine(values, 1.0, residual, 1.0, -high)
        for _ in range(_SWEEPS):
            policy_residual(model, matrix, discount, 1.0, values, residual)
            combine(values, 1.0, residual, 1.0, -high)
            if span(residual) <= max(0.2 * before, tolerance):
                break
        lower(values)
    return low, high


@compiled(inline=False)
def _improve(
    model: SparseMDP,
    matrix: PolicyMatrix,
    discount: float,
    values: Floats,
    earlier: Floats,
    margins: Floats,
    policy: Ints,
    residual: Floats,
) -> None:
    """A backup that passes over the other choices where the best one's margin must have held."""
    combine(earlier, -1.0, values, 1.0, 0.0)
    drift, shared_mean = discount * span(earlier), model.shared_mean(values)
    for state in range(values.size):
        margins[state] -= drift
        if margins[state] > 0:
            top = matrix.rewards[state] + discount * matrix.expected(state, values, shared_mean)
        else:
            top, policy[state], margins[state] = model.best(state, values, shared_mean, discount)
            matrix.set_row(model, state, policy[state])
        residual[state], earlier[state] = top - values[state], values[state]


@kernel
def policy_iteration(
    model: SparseMDP,
    discount: float,
    tolerance: float,
    rounds: int,
    order_hint: Ints,
    values: Floats,
    policy: Ints,
) -> tuple[float, float]:
    """Policy iteration from `policy`, improved by Gauss-Seidel. Returns the residual's range.

    `order_hint` lists the states, if possible outwards from the best.
    """
    matrix, size = new_policy_matrix(model), values.size
    lu = new_factors(size, min(size * (size + 1), 4 * matrix.probs.size + 60 * size + 10**6))
    space = np.empty((2 * KRYLOV_DIMENSION + 1, size))
    for i in range(size):
        lu.order[i] = order_hint[size - 1 - i]
    drop, finest, goal = 0.0 if size <= EXACT_STATES else _FIRST_DROP, 1e-20, np.inf
    for done in range(1, rounds + 1):
        _set_rows(model, matrix, policy)
        goal = min(goal, 1e-3 * span(matrix.rewards))
        if done % 2:
            sort(lu.order, values)
        while not factorize(matrix, discount, drop, lu):
            drop = finest = 30 * drop
        gain, steps = gmres(model, matrix, discount, lu, values, max(goal, tolerance / 4), space)
        if steps == KRYLOV_DIMENSION:
            drop = max(drop / 30, min(drop, finest))
        noise = ROUNDING * lower(values)
        low, high = backup(model, values, discount, space[0], policy)
        if not high - low > max(tolerance, noise) or done == rounds:
            break
        goal = min(goal, 1e-3 * (high - low))
        # Where values are flat they give no useful order, so the hint takes every other turn.
        order = lu.order if done % 2 else order_hint
        for sweep in range(2):
            _gauss_seidel(model, discount, gain, order, done % 2 == 1 or sweep == 0, values, policy)
    return low, high


@compiled(inline=False)
def _set_rows(model: SparseMDP, matrix: PolicyMatrix, policy: Ints) -> None:
    for state in range(policy.size):
        matrix.set_row(model, state, policy[state])


@compiled(inline=False)
def _gauss_seidel(
    model: SparseMDP,
    discount: float,
    gain: float,
    order: Ints,
    backwards: bool,
    values: Floats,
    policy: Ints,
) -> None:
    """Back up in place, so that a change of value travels far in one sweep."""
    shared_mean, size = model.shared_mean(values), values.size
    for i in range(size):
        state = order[size - 1 - i if backwards else i]
        value, policy[state], _ = model.best(state, values, shared_mean, discount)
        values[state] = value - gain
