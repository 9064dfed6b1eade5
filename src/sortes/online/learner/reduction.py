"""Episodes and discounts as a problem of average reward, which every continuing agent can solve.

Episodes. An episode's last step leads to an extra state, `end`, where the agent is told that it
idles for W steps and earns nothing. A policy's gain is then its return / (its length + W). W is
many times the length of an episode, and grows, so the best gain belongs to the best return.

A discount γ. A share 1 - γ of each pair's steps is told as leading to an extra state, `restart`,
from which the run goes on. The `end` state leads there at the same rate. So the time between
restarts does not depend on the policy, and the gain is in proportion to the discounted value.
"""

import dataclasses
import math

import numpy as np

from sortes.interfaces.mdp import MDPProblem

MAX_DISCOUNT = 0.999999

# W is a multiple of this many steps plus the mean length of an episode.
_BASE_LENGTH = 10
# The multiple is the cube root of the number of episodes, within these limits. A smaller one
# favours quick returns over large ones, and a larger one prolongs exploration.
_MIN_MULTIPLE, _MAX_MULTIPLE = 10, 1000


def with_extra_states(problem: MDPProblem, extra: int) -> MDPProblem:
    """Each has one action, which pays nothing."""
    if not extra:
        return problem
    low, high = problem.reward_range
    only_first = np.tile(np.arange(problem.actions) == 0, (extra, 1))
    coordinates = problem.coordinates
    if coordinates is not None:
        coordinates = np.pad(coordinates, ((0, extra), (0, 0)), constant_values=np.nan)
    return dataclasses.replace(
        problem,
        states=problem.states + extra,
        available=np.vstack([problem.allowed(), only_first]),
        reward_range=(min(low, 0.0), max(high, 0.0)),
        coordinates=coordinates,
    )


def idle_steps(steps: float, ends: float, discount: float | None) -> int:
    """How many steps the agent should have spent in the `end` state, over all its `ends`."""
    if discount is not None:
        return round(ends * discount / (1 - discount))
    multiple = min(max(math.cbrt(ends), _MIN_MULTIPLE), _MAX_MULTIPLE)
    return round(multiple * (steps + _BASE_LENGTH * ends))


def restarts(visits: float, discount: float) -> int:
    """How many of a pair's first visits lead to `restart`. Even spacing adds no noise."""
    return math.floor(visits * (1 - discount) + 0.5)
