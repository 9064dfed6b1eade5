"""The two solvers behind every plan: one for models that mix fast, one for all the rest.

Both drive the span of the Bellman residual below a tolerance, and keep values only up to a
constant. A discount very near 1 thus gives the gain and the bias, while no policy, however many
recurrent classes it has, makes the equations singular.
"""

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.arrays import bounds, combine, lower, sort, span
from sortes.planning.model.sparse import SparseMDP, backup
from sortes.planning.solvers.gmres import DIRECTIONS, refine
from sortes.planning.solvers.ilu import eliminate, new_factors
from sortes.planning.solvers.policy_matrix import PolicyRows, follow, new_policy_rows

ROUNDING = 2e-15
EXACT_STATES = 64
_SWEEPS, _MOST_ROUNDS = 5, 100
_FIRST_DROP = 0.05


@kernel
def modified_policy_iteration(
    model: SparseMDP, discount: float, tolerance: float, patience: int, values: Floats, policy: Ints
) -> tuple[float, float]:
    """Modified policy iteration, until `patience` rounds have failed to halve the residual.

    Returns the residual's range.
    """
    picked, size = new_policy_rows(model), values.size
    residual, leads, earlier = np.empty(size), np.empty(size), np.empty(size)
    for state in range(size):
        leads[state], earlier[state] = -1.0, values[state]
    before = np.inf
    for done in range(1, _MOST_ROUNDS + 1):
        _improve(model, picked, discount, values, earlier, leads, policy, residual)
        low, high = bounds(residual)
        patience -= high - low > before / 2
        before = high - low
        if not before > tolerance or patience == 0 or done == _MOST_ROUNDS:
            break
        combine(values, 1.0, residual, 1.0, -high)
        for _ in range(_SWEEPS):
            follow(model, picked, discount, 1.0, values, residual)
            combine(values, 1.0, residual, 1.0, -high)
            if span(residual) <= max(0.2 * before, tolerance):
                break
        lower(values)
    return low, high


@compiled(inline=False)
def _improve(
    model: SparseMDP,
    picked: PolicyRows,
    discount: float,
    values: Floats,
    earlier: Floats,
    leads: Floats,
    policy: Ints,
    residual: Floats,
) -> None:
    """A backup that passes over the other choices where the best one's lead must have held."""
    combine(earlier, -1.0, values, 1.0, 0.0)
    drift, shared_mean = discount * span(earlier), model.shared_mean(values)
    for state in range(values.size):
        leads[state] -= drift
        if leads[state] > 0:
            top = picked.rewards[state] + discount * picked.expected(state, values, shared_mean)
        else:
            top, policy[state], leads[state] = model.best(state, values, shared_mean, discount)
            picked.hold(model, state, policy[state])
        residual[state], earlier[state] = top - values[state], values[state]


@kernel
def policy_iteration(
    model: SparseMDP,
    discount: float,
    tolerance: float,
    rounds: int,
    tour: Ints,
    values: Floats,
    policy: Ints,
) -> tuple[float, float]:
    """Policy iteration from `policy`, improved by Gauss-Seidel. Returns the residual's range.

    `tour` lists the states, if possible outwards from the best.
    """
    picked, size = new_policy_rows(model), values.size
    lu = new_factors(size, min(size * (size + 1), 4 * picked.probs.size + 60 * size + 10**6))
    space = np.empty((2 * DIRECTIONS + 1, size))
    for i in range(size):
        lu.order[i] = tour[size - 1 - i]
    drop, finest, goal = 0.0 if size <= EXACT_STATES else _FIRST_DROP, 1e-20, np.inf
    for done in range(1, rounds + 1):
        _hold(model, picked, policy)
        goal = min(goal, 1e-3 * span(picked.rewards))
        if done % 2:
            sort(lu.order, values)
        while not eliminate(picked, discount, drop, lu):
            drop = finest = 30 * drop
        gain, steps = refine(model, picked, discount, lu, values, max(goal, tolerance / 4), space)
        if steps == DIRECTIONS:
            drop = max(drop / 30, min(drop, finest))
        noise = ROUNDING * lower(values)
        low, high = backup(model, values, discount, space[0], policy)
        if not high - low > max(tolerance, noise) or done == rounds:
            break
        goal = min(goal, 1e-3 * (high - low))
        # Where values are flat they give no useful order, so the tour takes every other turn.
        order = lu.order if done % 2 else tour
        for sweep in range(2):
            _sweep(model, discount, gain, order, done % 2 == 1 or sweep == 0, values, policy)
    return low, high


@compiled(inline=False)
def _hold(model: SparseMDP, picked: PolicyRows, policy: Ints) -> None:
    for state in range(policy.size):
        picked.hold(model, state, policy[state])


@compiled(inline=False)
def _sweep(
    model: SparseMDP,
    discount: float,
    gain: float,
    order: Ints,
    backwards: bool,
    values: Floats,
    policy: Ints,
) -> None:
    """Back up in place, so that good news travels far at once."""
    shared_mean, size = model.shared_mean(values), values.size
    for i in range(size):
        state = order[size - 1 - i if backwards else i]
        value, policy[state], _ = model.best(state, values, shared_mean, discount)
        values[state] = value - gain
