"""`evaluate_policy`: what a given policy earns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.report import Report
from sortes.planning.criteria.finite_horizon import check_horizon
from sortes.planning.model import transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.model.policies import chain_of, choice_weights
from sortes.planning.solution import Solution, ValueSolution, plain
from sortes.planning.solve import horizon_of, model_of, solve, terminal_values
from sortes.planning.solvers.driver import rounding
from sortes.planning.tolerances import certified


@dataclass(frozen=True, eq=False)
class PolicyValue(Report):
    """`gain` and `bias` are set for the average reward, and `values` for the other criteria."""

    mdp: MDP
    criterion: str
    from_start: float
    error: float
    gain: Floats | None = None
    bias: Floats | None = None
    values: Floats | None = None

    def to_dict(self) -> dict[str, Any]:
        summary = {"criterion": self.criterion, "from_start": plain(self.from_start)}
        return summary | {"error": self.error} | {k: plain(v) for k, v in self._figures().items()}

    __str__ = _heading = Solution.headline

    def _figures(self) -> dict[str, Floats]:
        figures = {"gain": self.gain, "bias": self.bias, "values": self.values}
        return {name: column for name, column in figures.items() if column is not None}

    def _columns(self) -> dict[str, Any]:
        return {"state": list(self.mdp.state_names), **self._figures()}


def evaluate_policy(
    mdp: Any,
    policy: Any,
    *,
    discount: float | None = None,
    horizon: int | None = None,
    terminal: Any = None,
    tolerance: float | None = None,
) -> PolicyValue:
    """The gain or values of a policy, by the criteria of `solve`.

    A policy is an action for each state, by number or name; a mapping of states to actions;
    (S, A) probabilities; or "uniform". With a horizon it may also be (horizon, S) action numbers.
    """
    mdp, horizon = model_of(mdp), horizon_of(mdp, horizon)
    policy = getattr(policy, "policy", policy)
    staged = isinstance(policy, np.ndarray) and policy.dtype.kind in "iu"
    found: Solution
    if horizon is not None and staged and policy.shape == (horizon, mdp.states):
        discount = 1.0 if discount is None else checks.number("discount", discount, 0, 1)
        found = _follow_stages(mdp, policy, discount, terminal_values(mdp, terminal))
        certified(found, None if tolerance is None else checks.positive("tolerance", tolerance))
    else:
        chain = chain_of(mdp, policy)
        found = solve(
            chain, discount=discount, horizon=horizon, terminal=terminal, tolerance=tolerance
        )
    return PolicyValue(mdp, found.criterion, found.from_start, found.error, **found.figures())


def _follow_stages(mdp: MDP, policy: Any, discount: float, terminal: Floats) -> ValueSolution:
    model = mdp.choices
    horizon = check_horizon(len(policy), mdp.states, model.next_states.size)
    values, choices, error = np.tile(terminal, (horizon + 1, 1)), np.empty(policy.shape, int), 0.0
    for stage in reversed(range(horizon)):
        choices[stage] = np.flatnonzero(choice_weights(mdp, policy[stage]))
        values[stage] = transforms.q_values(model, values[stage + 1], discount)[choices[stage]]
        error = discount * error + rounding(float(np.abs(values[stage : stage + 2]).max()))
    return ValueSolution(mdp, choices, error, mdp.sign * values[0], discount, mdp.sign * values)
