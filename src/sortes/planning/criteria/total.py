"""Undiscounted total reward."""

import numpy as np

from sortes.planning.analysis import graph
from sortes.planning.criteria.shortest_path import Totals, collapse, expand, until_end
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP


def total_reward(model: SparseMDP, aim: float) -> Totals:
    """A set of states that can be toured for ever at no reward counts as a place to stop."""
    labels, inside = graph.end_components(model, model.rewards == 0)
    merged, places = collapse(model, labels, inside, np.zeros(labels.size))
    values, chosen, error = until_end(merged, aim)
    staying = np.zeros(labels.size, np.int64)
    staying[transforms.choice_states(model)[inside]] = np.flatnonzero(inside)
    return Totals(values[places], expand(model, merged.actions[chosen], inside, staying), error)
