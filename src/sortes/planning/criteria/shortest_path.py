"""The best total reward before a model's last state, which absorbs, and the proof of it.

No choices of these models can go on for ever at no reward; `collapse` makes a model so.
"""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints, magnitude
from sortes.planning.model import graph, transforms
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.driver import NEAR_ONE_DISCOUNTS, Iterate, Solver, measure, rounding


class Totals(NamedTuple):
    values: Floats
    policy: Ints
    error: float


def collapse(
    model: SparseMDP, labels: Ints, inside: Bools, stop_rewards: Floats
) -> tuple[SparseMDP, Ints]:
    """Make each class one state. In place of its choices `inside`, it may stop for a reward.

    A stop reward of NaN allows no stop. Returns that model, and where each state went.
    """
    owners = transforms.choice_states(model)
    leaving, staying = np.flatnonzero(~inside), owners[inside]
    # A class with no way out and no stop reward is the end itself.
    end = labels.max() + 1
    is_open = np.bincount(labels[owners[leaving]], minlength=end) > 0
    ended = ~is_open[labels] & (stop_rewards == 0)
    _, new_index = np.unique(np.append(np.where(ended, end, labels), end), return_inverse=True)
    stops = np.full(new_index[-1] + 1, np.nan)
    stops[new_index[staying]], stops[-1] = stop_rewards[staying], 0.0
    stoppers = np.flatnonzero(~np.isnan(stops))

    holders = np.concatenate([stoppers, new_index[owners[leaving]]])
    choices = np.concatenate([np.full(stoppers.size, owners.size), leaving])
    choices = choices[np.argsort(holders, kind="stable")]
    merged = transforms.select(
        transforms.with_exit(model, labels.size), choices, np.bincount(holders), new_index
    )
    merged.rewards[choices == owners.size] = stops[stoppers]
    return merged, new_index[:-1]


def expand(model: SparseMDP, exits: Ints, inside: Bools, staying: Ints) -> Ints:
    """A collapsed model's policy in the original: make for your class's exit, or else stay."""
    preds = graph.predecessors(model)
    exits = exits[exits < inside.size]
    policy, doors = staying.copy(), np.zeros(staying.size, bool)
    policy[preds.owners[exits]], doors[preds.owners[exits]] = exits, True
    routes = graph.routes(model, preds, doors, inside).policy
    return np.where(routes >= 0, routes, policy)


def until_end(model: SparseMDP, target_error: float) -> Totals:
    solver = Solver(model)
    found = _certify(model, solver.converge(NEAR_ONE_DISCOUNTS[0], 0.0), target_error)
    if found.error <= target_error:
        return found
    closer = _certify(model, solver.improve(NEAR_ONE_DISCOUNTS[1], 0.0), target_error)
    return min(found, closer, key=lambda totals: totals.error)


def longest_time(model: SparseMDP, available: Bools) -> float:
    """Bounds the expected steps to the end by available choices. A state with none is an end."""
    before_end = np.arange(available.size) < model.first[-2]
    end = transforms.state_count(model) - 1
    counting = transforms.with_unit_rewards(model, available & before_end, end)
    iterate = measure(counting, Solver(counting).converge(NEAR_ONE_DISCOUNTS[1], 0.1).values, 1.0)
    steps = float(iterate.values.max() - iterate.values[-1])
    return steps / (1 - iterate.high) if iterate.high < 0.9 else np.inf


def _certify(model: SparseMDP, iterate: Iterate, target_error: float) -> Totals:
    """The optimum is not much above the values, nor the policy's own values much below."""
    values = iterate.values - iterate.values[-1]
    opposed = transforms.markov_chain(model, iterate.policy)
    opposed.rewards[:] *= -1
    error = _excess(opposed, -values, target_error / 2)
    if error < np.inf:
        error += _excess(model, values, target_error / 2)
    return Totals(values, iterate.policy, error)


def _excess(model: SparseMDP, values: Floats, target_error: float) -> float:
    """A bound on how far any state's optimal total lies above its entry in `values`."""
    bound = _excess_by_steps(model, values)
    if bound <= target_error:
        return bound
    # A policy can linger for ages among states of one value. Merging them rules that out,
    # and can only raise the optimum.
    is_end = np.arange(values.size) == values.size - 1
    levels = np.where(is_end, np.inf, np.round(values / (target_error / 100)))
    labels, at_end = (
        np.unique(levels, return_inverse=True)[1],
        is_end[transforms.choice_states(model)],
    )
    leveled, first = collapse(model, labels, at_end, np.zeros(values.size))
    labels, inside = graph.end_components(leveled, leveled.rewards == 0)
    merged, second = collapse(leveled, labels, inside, np.where(is_end[-labels.size :], 0, np.nan))
    if not np.diff(merged.first).all():
        return bound
    upper = Solver(merged).converge(NEAR_ONE_DISCOUNTS[1], 0.0).values
    upper -= upper[-1]
    rise = float((upper[second[first]] - values).max())
    return min(bound, rise + _excess_by_steps(merged, upper))


def _excess_by_steps(model: SparseMDP, values: Floats) -> float:
    """A residual of ρ adds at most ρ at each step that near-optimal choices can take."""
    surplus = transforms.q_values(model, values) - values[transforms.choice_states(model)]
    surplus += rounding(magnitude(values))
    residual = float(surplus.max())
    near = 1000 * residual
    while residual > 0:
        bound = residual * (1 + longest_time(model, surplus >= -near))
        if bound <= near or bound == np.inf:
            return bound
        near = 10 * bound
    return 0.0
