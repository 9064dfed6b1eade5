"""`evaluate_policy`: what a given policy earns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.planning.criteria.finite_horizon import check_horizon
from sortes.planning.model import transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.model.policies import chain_of, choice_weights
from sortes.planning.solution import Solution, ValueSolution
from sortes.planning.solve import certified, horizon_of, model_of, solve, tolerances
from sortes.planning.solvers.driver import rounding


@dataclass(frozen=True, eq=False)
class PolicyValue:
    """`gain` and `bias` are set for the average reward, and `values` for the other criteria."""

    criterion: str
    from_start: float
    error: float
    gain: Floats | None = None
    bias: Floats | None = None
    values: Floats | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
            if value is not None
        }

    __str__ = Solution.headline


def evaluate_policy(
    mdp: Any,
    policy: Any,
    *,
    discount: float | None = None,
    horizon: int | None = None,
    tolerance: float | None = None,
) -> PolicyValue:
    """The worth of a policy, by the criteria of `solve`.

    A policy is an action for each state, by number or name; a mapping of states to actions;
    (S, A) chances; or "uniform". With a horizon it may also be (horizon, S) action numbers.
    """
    mdp, horizon = model_of(mdp), horizon_of(mdp, horizon)
    policy = getattr(policy, "policy", policy)
    staged = isinstance(policy, np.ndarray) and policy.dtype.kind in "iu"
    found: Solution
    if horizon is not None and staged and policy.shape == (horizon, mdp.states):
        discount = 1.0 if discount is None else checks.number("discount", discount, 0, 1)
        found = certified(_follow_stages(mdp, policy, discount), tolerances(mdp, tolerance)[0])
    else:
        found = solve(
            chain_of(mdp, policy), discount=discount, horizon=horizon, tolerance=tolerance
        )
    return PolicyValue(found.criterion, found.from_start, found.error, **found.columns())


def _follow_stages(mdp: MDP, policy: Any, discount: float) -> ValueSolution:
    model, horizon = (
        mdp.choices,
        check_horizon(len(policy), mdp.states, mdp.choices.next_states.size),
    )
    values, error = np.zeros((horizon + 1, mdp.states)), 0.0
    for stage in reversed(range(horizon)):
        worth = model.rewards + discount * transforms.expected_next(model, values[stage + 1])
        values[stage] = worth[choice_weights(mdp, policy[stage]) > 0]
        error = discount * error + rounding(float(np.abs(worth).max()))
    return ValueSolution(mdp, policy, error, mdp.sign * values[0], discount, mdp.sign * values)
