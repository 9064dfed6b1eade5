"""Discounted total reward."""

from sortes.core.arrays import magnitude
from sortes.planning.criteria.shortest_path import Totals
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.driver import Solver, rounding


def discounted_reward(model: SparseMDP, discount: float, target_error: float) -> Totals:
    """By MacQueen's bounds, each value is off by between low and high over 1 - discount."""
    iterate = Solver(model).converge(discount, 0.9 * target_error * (1 - discount))
    values = iterate.values + iterate.middle / (1 - discount)
    error = iterate.span / (1 - discount) + rounding(magnitude(values))
    return Totals(values, iterate.policy, error)
