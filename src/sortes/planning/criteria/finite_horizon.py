"""Backward induction over a finite horizon."""

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import kernel
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP, backup
from sortes.planning.solvers.driver import rounding

MAX_CELLS = 10**8
MAX_WORK = 10**11
_WORK_AT_ONCE = 10**8


def check_horizon(horizon: int, cells: int, outcomes: int) -> int:
    """`horizon`, if there is room for `cells` numbers at each step and time for the outcomes."""
    horizon = checks.integer("horizon", horizon, 1)
    longest = min(MAX_CELLS // cells, MAX_WORK // outcomes)
    if horizon > longest:
        raise InputError(f"the horizon of a model this large is at most {longest:,}")
    return horizon


def finite_horizon(model: SparseMDP, discount: float, horizon: int) -> tuple[Floats, Ints, float]:
    """The values and choices of every step, and a bound on their rounding error."""
    size = transforms.state_count(model)
    values, policy = np.zeros((horizon + 1, size)), np.empty((horizon, size), np.int64)
    levels = np.zeros((horizon + 1, 2))
    stride = max(_WORK_AT_ONCE // model.next_states.size, 1)
    for end in range(horizon, 0, -stride):
        _induct(model, discount, values, levels, policy, max(end - stride, 0), end)
    sizes = np.abs(values).max(axis=1) + np.abs(model.rewards).max()
    error = rounding(float(sizes @ discount ** np.arange(horizon + 1) + np.abs(levels).max()))
    values += levels.sum(axis=1, keepdims=True)
    return values, policy, error


@kernel
def _induct(
    model: SparseMDP,
    discount: float,
    values: Floats,
    levels: Floats,
    policy: Ints,
    start: int,
    end: int,
) -> None:
    """Values are kept apart from their level, a compensated sum, so that rounding stays small."""
    for stage in range(end - 1, start - 1, -1):
        backup(model, values[stage + 1], discount, values[stage], policy[stage])
        rise, level = values[stage, 0], discount * levels[stage + 1, 0]
        for state in range(values.shape[1]):
            values[stage, state] -= rise
        levels[stage, 0] = level + rise
        levels[stage, 1] = discount * levels[stage + 1, 1] + (level - levels[stage, 0] + rise)
