"""Total reward over a finite horizon, by backward induction."""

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
    """`horizon`, if there is memory for `cells` numbers per step, and time for the outcomes."""
    horizon = checks.integer("horizon", horizon, 1)
    longest = min(MAX_CELLS // cells, MAX_WORK // outcomes)
    if horizon > longest:
        raise InputError(f"the horizon of a model this large is at most {longest:,}")
    return horizon


def finite_horizon(
    model: SparseMDP, discount: float, horizon: int, terminal: Floats | float = 0.0
) -> tuple[Floats, Ints, float]:
    """The values and choices of every step, and a bound on their rounding error."""
    size = transforms.state_count(model)
    values, policy = np.zeros((horizon + 1, size)), np.empty((horizon, size), np.int64)
    values[horizon], offsets = terminal, np.zeros((horizon + 1, 2))
    stride = max(_WORK_AT_ONCE // model.next_states.size, 1)
    for end in range(horizon, 0, -stride):
        _compensated_backups(model, discount, values, offsets, policy, max(end - stride, 0), end)
    sizes = np.abs(values).max(axis=1) + np.abs(model.rewards[policy]).max()
    error = rounding(float(sizes @ discount ** np.arange(horizon + 1) + np.abs(offsets).max()))
    values += offsets.sum(axis=1, keepdims=True)
    return values, policy, error


@kernel
def _compensated_backups(
    model: SparseMDP,
    discount: float,
    values: Floats,
    offsets: Floats,
    policy: Ints,
    start: int,
    end: int,
) -> None:
    """Each stage's values are kept apart from an offset, a Kahan sum, so that rounding stays small.

    The offset is the value nearest to 0, so that a state of vast value drowns no other.
    """
    for stage in range(end - 1, start - 1, -1):
        backup(model, values[stage + 1], discount, values[stage], policy[stage])
        rise, offset = values[stage, 0], discount * offsets[stage + 1, 0]
        for value in values[stage]:
            rise = value if abs(offset + value) < abs(offset + rise) else rise
        for state in range(values.shape[1]):
            values[stage, state] -= rise
        offsets[stage, 0] = offset + rise
        offsets[stage, 1] = discount * offsets[stage + 1, 1] + (offset - offsets[stage, 0] + rise)
