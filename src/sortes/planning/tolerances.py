"""How exact an answer has to be. That depends only on the rewards that its policy collects.

So a large penalty that forbids an action, or a state, costs the rest of the model no precision.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from sortes.core.arrays import Bools, Floats, magnitude
from sortes.core.errors import option
from sortes.planning.model import graph, transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.solution import Solution
from sortes.planning.solvers.driver import PlanningError

S = TypeVar("S", bound=Solution)

TOLERANCE = 1e-6
# Where numbers are too large for that, these shares of the largest reward and value take over.
_SHARE_OF_REWARD, _SHARE_OF_VALUE = 1e-9, 1e-6
# One quantity is negligible beside another that is this many times as large.
_NEGLIGIBLE = 1e3


def solve_at_scale(criterion: Callable[[MDP, float], S], mdp: MDP, tolerance: float | None) -> S:
    """`criterion(mdp, target_error)`, at a target that suits the rewards which it comes to use."""
    greedy_scale = magnitude(transforms.best_rewards(mdp.choices))
    solution = criterion(mdp, _target_error(greedy_scale, tolerance))
    used = _used_rewards(solution)
    scale = used[used.argmax()]
    if scale < greedy_scale / 2 and solution.error > _target_error(scale, tolerance):
        solution = criterion(mdp, _target_error(scale, tolerance))
        used = _used_rewards(solution)
    drowned = used[used < _NEGLIGIBLE * solution.error]
    if solution.error <= (tolerance or TOLERANCE) and not np.count_nonzero(drowned):
        return solution
    # The error drowns some rewards. States that never meet the largest are a model of their own.
    small = ~_can_reach(solution, used > used.max() / _NEGLIGIBLE)
    if solution.error == np.inf or small.all() or not small.any():
        return solution
    part, choices = mdp.restricted_to(small)
    return solution.updated(small, choices, solve_at_scale(criterion, part, tolerance))


def default_tolerance(solution: Solution) -> float:
    values = np.abs(solution.objective)
    largest_value = values.max(where=np.isfinite(values), initial=0.0)
    largest_reward = _used_rewards(solution).max()
    return float(max(TOLERANCE, _SHARE_OF_REWARD * largest_reward, _SHARE_OF_VALUE * largest_value))


def certified(solution: S, tolerance: float | None) -> S:
    """`solution`, if its error is within the tolerance."""
    if tolerance is None:
        tolerance = TOLERANCE if solution.error <= TOLERANCE else default_tolerance(solution)
    if solution.error <= tolerance:
        return solution
    if np.isfinite(solution.error):
        raise PlanningError(
            f"the {solution.criterion} cannot be certified to {tolerance:g}: at this model's "
            f"scale, the Bellman residual bounds the error only to {solution.error:.1e}; "
            f"ask for a larger {option('tolerance')}"
        )
    raise PlanningError(
        f"the {solution.criterion} cannot be certified: a near-optimal policy can put off its end "
        "for ever, as on a cycle whose rewards cancel, or for over 1e14 steps; use a discount "
        "below 1, or a horizon"
    )


def _target_error(scale: float, tolerance: float | None) -> float:
    """Rewards in small units deserve a good policy too, so this can be below the tolerance."""
    tolerance = tolerance or max(TOLERANCE, _SHARE_OF_REWARD * scale)
    return float(tolerance * min(scale or 1.0, 1.0))


def _used_rewards(solution: Solution) -> Floats:
    return np.abs(solution.mdp.choices.rewards[solution.choices])


def _can_reach(solution: Solution, targets: Bools) -> Bools:
    chain = transforms.markov_chain(solution.mdp.choices, solution.choices)
    routes = graph.routes(chain, graph.predecessors(chain), targets, np.ones_like(targets))
    return routes.distances < targets.size
