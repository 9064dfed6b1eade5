"""How an MDP's states are connected, and how long it takes to get from one to another."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.planning.model import graph, transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.model.policies import chain_of
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solve import model_of
from sortes.planning.solvers.driver import PlanningError, Solver

# States times transitions: all pairs of states need a solve for each target.
MAX_PAIRWISE_WORK = 3 * 10**9


def communication(mdp: Any) -> Literal["communicating", "weakly communicating", "multichain"]:
    """Puterman's classes. In all but "multichain", the optimal gain is the same in every state.

    Communicating: any state can reach any other. Weakly so: apart from states that every policy
    leaves for good.
    """
    model = model_of(mdp).choices
    labels, inside = graph.end_components(model, np.ones(model.rewards.size, bool))
    if labels.max() == 0:
        return "communicating"
    recurrent = labels[transforms.choice_states(model)[inside]]
    return "multichain" if np.ptp(recurrent) else "weakly communicating"


def hitting_times(
    mdp: Any, target: Any = None, *, policy: Any = None, tolerance: float = 1e-6
) -> Floats:
    """The least expected steps from each state to `target`, a state or a list; or under `policy`.

    They are inf where arrival is not certain. With no target, entry [s, t] is from s to t.
    `tolerance` bounds the relative error.
    """
    mdp, tolerance = model_of(mdp), checks.positive("tolerance", tolerance, 0.5)
    mdp = mdp if policy is None else chain_of(mdp, policy)
    if target is None:
        if mdp.states > 10**4:
            raise InputError("with over 10,000 states, give hitting_times a target")
        return np.stack(list(_to_each_state(mdp, tolerance)), axis=1)
    goals = np.zeros(mdp.states, bool)
    for name in checks.one_or_several("targets", target, max(mdp.states, checks.MAX_ARMS)):
        goals[mdp.spaces.state(name, "target")] = True
    if not goals.any():
        raise InputError("give at least one target")
    return _times_to(mdp.choices, graph.predecessors(mdp.choices), goals, tolerance)


def diameter(mdp: Any, *, tolerance: float = 1e-6) -> float:
    """The longest of the least expected times from one state to another; inf if one is."""
    mdp, tolerance = model_of(mdp), checks.positive("tolerance", tolerance, 0.5)
    if communication(mdp) != "communicating":
        return np.inf
    return max(float(times.max()) for times in _to_each_state(mdp, tolerance))


def _to_each_state(mdp: MDP, tolerance: float) -> Iterator[Floats]:
    if mdp.states * mdp.choices.next_states.size > MAX_PAIRWISE_WORK:
        raise InputError(
            f"{mdp!r} is too large to time every pair of states: states times transitions "
            f"must be at most {MAX_PAIRWISE_WORK:,}"
        )
    preds = graph.predecessors(mdp.choices)
    for target in range(mdp.states):
        yield _times_to(mdp.choices, preds, np.arange(mdp.states) == target, tolerance)


def _times_to(
    model: SparseMDP, preds: graph.Predecessors, goals: Bools, tolerance: float
) -> Floats:
    """As every step costs 1, the Bellman residual bounds the relative error."""
    routes, available = graph.sure_routes(model, preds, goals)
    end = int(goals.argmax())
    counting = transforms.with_unit_rewards(model, available & ~goals[preds.owners], end)
    counting.rewards[:] *= -1
    solver = Solver(counting)
    is_route = counting.actions == routes[transforms.choice_states(counting)]
    solver.policy[routes >= 0] = np.flatnonzero(is_route)
    iterate = solver.undiscounted(tolerance / 2)
    if iterate.span <= tolerance / 2:
        times = iterate.values[end] - iterate.values
        return np.where(goals, 0.0, np.where(routes >= 0, times, np.inf))
    raise PlanningError(
        f"a hitting time is over {np.ptp(iterate.values) / 2:.0e} steps, too long to certify to a "
        f"relative error of {tolerance:g}"
    )
