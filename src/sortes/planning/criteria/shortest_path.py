"""The best total reward before a model's last state, which absorbs, and the proof of it.

No choices of these models can go on for ever at no reward; `collapse` makes a model so.
"""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.planning.analysis import graph
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.driver import NEARLY_ONE, Iterate, Solver, measure, rounding


class Totals(NamedTuple):
    values: Floats
    policy: Ints
    error: float


def collapse(
    model: SparseMDP, labels: Ints, inside: Bools, prizes: Floats
) -> tuple[SparseMDP, Ints]:
    """Make each class one state. If it has choices `inside`, it may stop for its prize instead.

    A prize of NaN allows no stop. Returns that model, and where each state went.
    """
    owners = transforms.choice_states(model)
    leaving, staying = np.flatnonzero(~inside), owners[inside]
    # A class with no way out and no prize is the end itself.
    end = labels.max() + 1
    is_open = np.bincount(labels[owners[leaving]], minlength=end) > 0
    ended = ~is_open[labels] & (prizes == 0)
    _, places = np.unique(np.append(np.where(ended, end, labels), end), return_inverse=True)
    stops = np.full(places[-1] + 1, np.nan)
    stops[places[staying]], stops[-1] = prizes[staying], 0.0
    stoppers = np.flatnonzero(~np.isnan(stops))

    holders = np.concatenate([stoppers, places[owners[leaving]]])
    choices = np.concatenate([np.full(stoppers.size, owners.size), leaving])
    choices = choices[np.argsort(holders, kind="stable")]
    merged = transforms.select(
        transforms.with_exit(model, labels.size), choices, np.bincount(holders), places
    )
    merged.rewards[choices == owners.size] = stops[stoppers]
    return merged, places[:-1]


def expand(model: SparseMDP, exits: Ints, inside: Bools, staying: Ints) -> Ints:
    """A collapsed model's policy in the original: make for your class's exit, or else stay."""
    into = graph.predecessors(model)
    exits = exits[exits < inside.size]
    policy, doors = staying.copy(), np.zeros(staying.size, bool)
    policy[into.owners[exits]], doors[into.owners[exits]] = exits, True
    routes = graph.routes(model, into, doors, inside).policy
    return np.where(routes >= 0, routes, policy)


def until_end(model: SparseMDP, aim: float) -> Totals:
    search = Solver(model)
    found = _certify(model, search.converge(NEARLY_ONE[0], 0.0), aim)
    if found.error <= aim:
        return found
    closer = _certify(model, search.improve(NEARLY_ONE[1], 0.0), aim)
    return min(found, closer, key=lambda totals: totals.error)


def longest_time(model: SparseMDP, usable: Bools) -> float:
    """A bound on the expected steps to the end by usable choices. A state with none is an end."""
    before_end = np.arange(usable.size) < model.first[-2]
    timed = transforms.timed(model, usable & before_end, transforms.state_count(model) - 1)
    plan = measure(timed, Solver(timed).converge(NEARLY_ONE[1], 0.1).values, 1.0)
    steps = float(plan.values.max() - plan.values[-1])
    return steps / (1 - plan.high) if plan.high < 0.9 else np.inf


def _certify(model: SparseMDP, plan: Iterate, aim: float) -> Totals:
    """The optimum is not much above the values, nor the policy's worth much below."""
    values = plan.values - plan.values[-1]
    opposed = transforms.select(model, plan.policy, np.ones_like(plan.policy))
    opposed.rewards[:] *= -1
    error = _excess(opposed, -values, aim / 2)
    if error < np.inf:
        error += _excess(model, values, aim / 2)
    return Totals(values, plan.policy, error)


def _excess(model: SparseMDP, values: Floats, aim: float) -> float:
    """A bound on how far any state's optimal total lies above its entry in `values`."""
    bound = _excess_by_steps(model, values)
    if bound <= aim:
        return bound
    # A policy can linger for ages among states of one value. Merging them leaves it no room to,
    # and can only raise the optimum.
    is_end = np.arange(values.size) == values.size - 1
    levels = np.where(is_end, np.inf, np.round(values / (aim / 100)))
    labels, at_end = (
        np.unique(levels, return_inverse=True)[1],
        is_end[transforms.choice_states(model)],
    )
    leveled, first = collapse(model, labels, at_end, np.zeros(values.size))
    labels, inside = graph.end_components(leveled, leveled.rewards == 0)
    merged, second = collapse(leveled, labels, inside, np.where(is_end[-labels.size :], 0, np.nan))
    if not np.diff(merged.first).all():
        return bound
    upper = Solver(merged).converge(NEARLY_ONE[1], 0.0).values
    upper -= upper[-1]
    rise = float((upper[second[first]] - values).max())
    return min(bound, rise + _excess_by_steps(merged, upper))


def _excess_by_steps(model: SparseMDP, values: Floats) -> float:
    """A residual of ρ adds at most ρ at each step that near-optimal choices can take."""
    surplus = (
        model.rewards
        + transforms.expected_next(model, values)
        - values[transforms.choice_states(model)]
    )
    surplus += rounding(float(np.abs(values).max()))
    residual = float(surplus.max())
    near = 1000 * residual
    while residual > 0:
        bound = residual * (1 + longest_time(model, surplus >= -near))
        if bound <= near or bound == np.inf:
            return bound
        near = 10 * bound
    return 0.0
