"""Undiscounted total reward in a model with traps, from which a loss goes on for ever."""

import numpy as np

from sortes.planning.criteria.average import average_reward, component_gains
from sortes.planning.criteria.shortest_path import Totals
from sortes.planning.criteria.total import total_reward
from sortes.planning.model import graph, transforms
from sortes.planning.model.sparse import SparseMDP


def unbounded_total(model: SparseMDP, target_error: float) -> Totals:
    """`total_reward`, with a value of -inf wherever no policy is sure to keep out of the traps."""
    owners = transforms.choice_states(model)
    can_stop = np.zeros(transforms.state_count(model), bool)
    can_stop[owners[graph.end_components(model, model.rewards == 0)[1]]] = True
    routes, safe = graph.sure_routes(model, graph.predecessors(model), can_stop)
    finite = can_stop | (routes >= 0)
    if finite.all():
        return total_reward(model, target_error)

    values = np.full(finite.size, -np.inf)
    policy, error = average_reward(model, target_error).policy, 0.0
    gains, _, gain_error = component_gains(model, *graph.end_components(model, ~finite[owners]))
    if not gains.max() < -gain_error:
        # Some trap gains for ever, or its rewards cancel.
        return Totals(values, policy, np.inf)
    if finite.any():
        part = transforms.submodel(model, finite, safe)
        values[finite], chosen, error = total_reward(part, target_error)
        policy[finite] = part.actions[chosen]
    return Totals(values, policy, error)
