"""Undiscounted total reward."""

import numpy as np

from sortes.planning.criteria.shortest_path import Totals, collapse, expand, until_end
from sortes.planning.model import graph, transforms
from sortes.planning.model.sparse import SparseMDP


def total_reward(model: SparseMDP, target_error: float) -> Totals:
    """An end component whose choices pay nothing counts as a way to stop."""
    labels, inside = graph.end_components(model, model.rewards == 0)
    merged, new_index = collapse(model, labels, inside, np.zeros(labels.size))
    values, chosen, error = until_end(merged, target_error)
    staying = np.zeros(labels.size, np.int64)
    staying[transforms.choice_states(model)[inside]] = np.flatnonzero(inside)
    return Totals(values[new_index], expand(model, merged.actions[chosen], inside, staying), error)
