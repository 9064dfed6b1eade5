"""The stationary distribution and the mixing time of a policy's Markov chain."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.planning.model.mdp import MDP
from sortes.planning.model.policies import chain_of
from sortes.planning.solve import model_of, solve
from sortes.planning.solvers.driver import PlanningError

MAX_MIXING_STATES = 3000
_NARROW, _WIDEST_FACTORS = 150, 2000
_POWER_STEPS = 2000


def stationary_law(mdp: Any, policy: Any = None) -> Floats:
    """The stationary distribution that a policy, by default the best, reaches from the start."""
    chain = _chain(mdp, policy)
    matrix = chain.transitions
    labels, recurrent = _classes(matrix)
    weights: Any = np.ones(1)
    classes = np.unique(labels[recurrent], return_inverse=True)[1]
    if classes.max() > 0:
        weights = np.bincount(classes, _first_arrivals(matrix, recurrent, chain.start))
    distribution = np.zeros(chain.states)
    distribution[recurrent] = _balance(matrix[recurrent][:, recurrent], classes) * weights[classes]
    return distribution


def mixing_time(mdp: Any, policy: Any = None, *, distance: float = 0.25) -> float:
    """The steps that bring the chain within `distance` of stationary, from any start.

    The distance is total variation. It is inf for a periodic or multichain policy.
    """
    chain, distance = _chain(mdp, policy), checks.number("distance", distance, 1e-6, 0.5)
    matrix = chain.transitions
    labels, recurrent = _classes(matrix)
    if np.ptp(labels[recurrent]) or _period(matrix[recurrent][:, recurrent]) > 1:
        return math.inf
    if chain.states > MAX_MIXING_STATES:
        raise InputError(f"the mixing time is computed for at most {MAX_MIXING_STATES:,} states")
    distribution = stationary_law(chain, "uniform")

    def is_mixed(power: Floats) -> bool:
        return bool(np.abs(power - distribution).sum(axis=1).max() <= 2 * distance)

    # Square until mixed, then find the last unmixed step bit by bit.
    powers = [matrix.toarray()]
    while not is_mixed(powers[-1]):
        if len(powers) > 40:
            raise PlanningError("the mixing time is over 1e12 steps")
        powers.append(_product(powers[-1], powers[-1]))
    steps, unmixed = 0, np.eye(chain.states)
    for bit in reversed(range(len(powers) - 1)):
        if not is_mixed(later := _product(unmixed, powers[bit])):
            steps, unmixed = steps + 2**bit, later
    return float(steps + (not is_mixed(unmixed)))


def _chain(mdp: Any, policy: Any) -> MDP:
    mdp = model_of(mdp)
    return chain_of(mdp, solve(mdp).policy if policy is None else policy)


def _classes(matrix: Any) -> tuple[Ints, Bools]:
    """The communicating class of each state, and whether it is closed."""
    _, labels = csgraph.connected_components(matrix, connection="strong")
    source, next_state = (labels[states] for states in matrix.tocoo().coords)
    return labels.astype(np.int64), ~np.isin(labels, source[source != next_state])


def _period(matrix: Any) -> int:
    depth = csgraph.dijkstra(matrix, indices=[0], unweighted=True).ravel().astype(np.int64)
    source, next_state = matrix.tocoo().coords
    return int(np.gcd.reduce(depth[source] + 1 - depth[next_state]))


def _first_arrivals(matrix: Any, recurrent: Bools, start: Floats) -> Floats:
    """The distribution of the first recurrent state, from a chain that starts again there."""
    size = start.size
    onward = sparse.diags_array(1.0 * ~recurrent) @ matrix
    again = sparse.csr_array(1.0 * recurrent[:, np.newaxis])
    looped = sparse.block_array([[onward, again], [sparse.csr_array([start]), None]], format="csr")
    looped.eliminate_zeros()
    reached = np.sort(csgraph.breadth_first_order(looped, size, return_predecessors=False))
    visits = np.zeros(size + 1)
    visits[reached] = _balance(looped[reached][:, reached], np.zeros_like(reached))
    return visits[:-1][recurrent] / visits[:-1][recurrent].sum()  # type: ignore[no-any-return]


def _balance(matrix: Any, classes: Any) -> Floats:
    """The stationary distribution of each closed class of a chain that has no other states."""
    # As flows between different states, so that no small probability is lost in 1 - P[s, s].
    transitions = sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))
    rates = np.where(transitions.sum(axis=1) > 0, transitions.sum(axis=1), 1.0)
    jumps = (sparse.diags_array(1 / rates) @ transitions).T.tocsc()
    flow = np.ones(rates.size)
    width = _bandwidth(jumps)
    if width > _NARROW:
        for _ in range(_POWER_STEPS if width > _WIDEST_FACTORS else int(width)):
            flow, before = _shares((flow + jumps @ flow) / 2, classes), flow
            if np.abs(flow - before).sum() < 1e-14 * (classes.max() + 1):
                return _shares(flow / rates, classes)
    if width > _WIDEST_FACTORS:
        raise PlanningError(
            "this chain is too large, and mixes too slowly, for its stationary distribution"
        )
    # Inverse iteration needs no state of known weight, which could be 1e-300 of the largest.
    factors = splu(sparse.csc_array((1 + 1e-14) * sparse.eye_array(rates.size) - jumps))
    for _ in range(5):
        flow = _shares(np.abs(factors.solve(flow)), classes)
    return _shares(flow / rates, classes)


def _bandwidth(matrix: Any) -> float:
    """It is large for an expander, whose factors are dense, but which mixes fast."""
    size = matrix.shape[0]
    if size <= 3 * _NARROW:
        return 0.0
    # A hub, such as the start that every episode returns to, costs the factors one row.
    links = sparse.csr_array(matrix + matrix.T)
    ordinary = np.diff(links.indptr) < 10 * math.sqrt(size)
    links = links[ordinary][:, ordinary]
    if links.nnz == 0:
        return 0.0
    index = np.argsort(csgraph.reverse_cuthill_mckee(links, symmetric_mode=True))
    source, next_state = links.tocoo().coords
    return float(np.abs(index[source] - index[next_state]).mean())


def _shares(weights: Floats, classes: Ints) -> Floats:
    return weights / np.bincount(classes, weights)[classes]


def _product(first: Floats, second: Floats) -> Floats:
    product = first @ second
    product[product < 1e-150] = 0  # Subnormal numbers would slow the next product a hundredfold.
    return product / product.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
