"""Incomplete LU factorisation (ILU) of a policy's equations, for chains that mix slowly.

States are eliminated from the lowest value up, which is roughly the way that a good policy flows,
so fill fades fast and the faintest of it can be dropped. Pivots are sums of probabilities, never
differences (Grassmann, Taksar and Heyman, 1985), and so stay accurate on nearly closed classes.
"""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import wide
from sortes.planning.model.sparse import Indices
from sortes.planning.solvers.policy_matrix import PolicyMatrix


class ILUFactors(NamedTuple):
    """Row i is about state order[i]: the lower triangle up to splits[i], and then the upper."""

    order: Ints
    starts: Indices
    splits: Indices
    columns: Indices
    weights: Floats
    pivots: Floats
    """Inverted."""
    times: Floats
    """The steps spent among earlier states, for each step from this one."""
    leaks: Floats
    """The probability that the discount, the shared distribution and dropping take from a row."""
    # The row being worked on. `pending` lists its columns: earlier ones at the front, in falling
    # order, and later ones at the back.
    row: Floats
    seen: Ints
    pending: Indices
    indices: Indices


@compiled
def new_factors(size: int, capacity: int) -> ILUFactors:
    return ILUFactors(
        np.empty(size, np.int64),
        np.empty(size + 1, np.uint32),
        np.empty(size, np.uint32),
        np.empty(capacity, np.uint32),
        np.empty(capacity),
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.empty(size, np.int64),
        np.empty(size, np.uint32),
        np.empty(size, np.uint32),
    )


@compiled(inline=False)
def factorize(matrix: PolicyMatrix, discount: float, drop: float, lu: ILUFactors) -> bool:
    """Factor I - discount·P, less the share `drop` of each row. Returns whether the factors fit."""
    size = lu.order.size
    for i in range(size):
        lu.indices[lu.order[i]], lu.seen[i] = i, -1
    end = lu.starts[0] = 0
    for i in range(size):
        if end + size > lu.columns.size:
            return False
        state = lu.order[i]
        leak = 1 - discount + discount * matrix.shared_prob[state]
        earlier, later, moving, time = wide(0), size, 0.0, 1.0
        for k in range(matrix.starts[state], matrix.ends[state]):
            j, prob = lu.indices[matrix.next_states[k]], discount * matrix.probs[k]
            moving += prob if j != i else 0.0
            earlier, later = _scatter(lu, i, j, prob, earlier, later)
        # A row of a path or a cycle costs next to nothing to keep whole.
        cut = drop if earlier + size - later > 2 else drop / 1000
        while earlier:
            earlier -= 1
            via = lu.pending[earlier]
            if lu.row[via] < cut * moving:
                leak += lu.row[via]
                continue
            cut = drop if end > lu.starts[i] else cut
            visits = lu.row[via] * lu.pivots[via]
            lu.columns[end], lu.weights[end] = via, visits
            end += 1
            leak += visits * lu.leaks[via]
            time += visits * lu.times[via]
            for k in range(lu.splits[via], lu.starts[via + 1]):
                prob = visits * lu.weights[k]
                earlier, later = _scatter(lu, i, lu.columns[k], prob, earlier, later)
        lu.splits[i] = end
        pivot = leak
        for k in range(later, size):
            pivot += lu.row[lu.pending[k]]
        for k in range(later, size):
            j = lu.pending[k]
            if lu.row[j] < cut * pivot:
                leak += lu.row[j]
            else:
                lu.columns[end], lu.weights[end] = j, lu.row[j]
                end += 1
        lu.starts[i + 1], lu.pivots[i], lu.times[i], lu.leaks[i] = end, 1 / pivot, time, leak
    return True


@compiled
def _scatter(
    lu: ILUFactors, i: int, j: int, prob: float, earlier: int, later: int
) -> tuple[int, int]:
    """Add `prob` to column j of row i."""
    if lu.seen[j] == i:
        lu.row[j] += prob
    elif j != i:
        lu.seen[j], lu.row[j] = i, prob
        if j > i:
            lu.pending[later - 1] = j
            return earlier, later - 1
        slot = earlier
        while slot and lu.pending[slot - 1] < j:
            lu.pending[slot] = lu.pending[slot - 1]
            slot -= 1
        lu.pending[slot] = j
        return earlier + 1, later
    return earlier, later


@compiled(inline=False)
def substitute(lu: ILUFactors, rewards: Floats, out: Floats) -> None:
    """The values of `rewards` less their gain, relative to the last state's."""
    size, work = out.size, lu.row
    for i in range(size):
        total = rewards[lu.order[i]]
        for k in range(lu.starts[i], lu.splits[i]):
            total += lu.weights[k] * work[lu.columns[k]]
        work[i] = total
    gain = work[size - 1] / lu.times[size - 1]
    work[size - 1] = out[lu.order[size - 1]] = 0.0
    for i in range(size - 2, -1, -1):
        total = work[i] - gain * lu.times[i]
        for k in range(lu.splits[i], lu.starts[i + 1]):
            total += lu.weights[k] * work[lu.columns[k]]
        work[i] = out[lu.order[i]] = total * lu.pivots[i]
