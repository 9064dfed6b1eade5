"""`solve`: the optimal policy of an MDP, with a bound on its error."""

from typing import Any, overload

import numpy as np

from sortes.core import checks
from sortes.core.errors import InputError, short_repr
from sortes.planning.criteria.average import average_reward
from sortes.planning.criteria.finite_horizon import check_horizon, finite_horizon
from sortes.planning.criteria.total import total_reward
from sortes.planning.model.mdp import MDP
from sortes.planning.solution import GainSolution, Solution, ValueSolution
from sortes.planning.solvers.driver import PlanningError, Solver, rounding

TOLERANCE = 1e-6


@overload
def solve(mdp: Any, *, tolerance: float | None = None) -> GainSolution: ...
@overload
def solve(
    mdp: Any, *, discount: float, horizon: int | None = None, tolerance: float | None = None
) -> ValueSolution: ...
@overload
def solve(mdp: Any, *, horizon: int, tolerance: float | None = None) -> ValueSolution: ...
@overload
def solve(
    mdp: Any, *, discount: float | None, horizon: int | None, tolerance: float | None
) -> Solution: ...
def solve(
    mdp: Any,
    *,
    discount: float | None = None,
    horizon: int | None = None,
    tolerance: float | None = None,
) -> Solution:
    """Optimise the average reward; or the total, given a `discount` (up to 1) or a `horizon`.

    The answer's `error` is within `tolerance`, or this raises. The default tolerance is 1e-6,
    or a billionth of the largest reward if that is more.
    """
    mdp, horizon = model_of(mdp), horizon_of(mdp, horizon)
    tolerance, aim = tolerances(mdp, tolerance)
    if discount is not None:
        discount = checks.number("discount", discount, 0, 1)

    solution: Solution
    if horizon is not None:
        solution = _over_horizon(mdp, 1.0 if discount is None else discount, horizon)
    elif discount is None:
        solution = _average(mdp, aim)
    elif discount < 1:
        solution = _discounted(mdp, discount, aim)
    else:
        solution = _total(mdp, aim, tolerance)
    return certified(solution, tolerance)


def certified(solution: Solution, tolerance: float) -> Solution:
    """`solution`, if its error is within the tolerance."""
    if solution.error <= tolerance:
        return solution
    start = f"the {solution.criterion} cannot be certified to {tolerance:g}"
    if np.isfinite(solution.error):
        raise PlanningError(
            f"{start}: at this model's scale, the Bellman residual bounds the error only to "
            f"{solution.error:.1e}; ask for a larger tolerance"
        )
    raise PlanningError(
        f"{start}: a near-optimal policy can put off its end for ever, as on a cycle whose rewards "
        "cancel, or for over 1e14 steps; use a discount below 1, or a horizon"
    )


def model_of(given: Any) -> MDP:
    """An MDP, or that of a problem or of a Gymnasium environment."""
    if hasattr(given, "unwrapped"):
        return MDP.from_gymnasium(given)
    mdp = getattr(given, "mdp", given)
    if not isinstance(mdp, MDP):
        raise InputError(
            "expected a sortes.MDP, such as MDP.read(path), or an MDP problem, such as "
            f"envs.RiverSwim(), not {short_repr(given)}"
        )
    return mdp


def horizon_of(given: Any, horizon: int | None) -> int | None:
    """An episodic problem brings its own."""
    return getattr(given, "horizon", None) if horizon is None else horizon


def _average(mdp: MDP, aim: float) -> GainSolution:
    found = average_reward(mdp.choices, aim)
    gain, bias = mdp.sign * found.gain + 0.0, mdp.sign * found.bias
    bias -= bias.min()
    policy = mdp.choices.actions[found.policy]
    return GainSolution(mdp, policy, found.error, gain, bias, found.bias_residual, found.keeping)


def _discounted(mdp: MDP, discount: float, aim: float) -> ValueSolution:
    """MacQueen's bounds: each value is off by between low and high over 1 - discount."""
    plan = Solver(mdp.choices).converge(discount, 0.9 * aim * (1 - discount))
    values = plan.values + plan.middle / (1 - discount)
    error = plan.span / (1 - discount) + rounding(float(np.abs(values).max()))
    policy = mdp.choices.actions[plan.policy]
    return ValueSolution(mdp, policy, error, mdp.sign * values + 0.0, discount)


def _total(mdp: MDP, aim: float, tolerance: float) -> ValueSolution:
    values, policy, error = total_reward(mdp.choices, aim)
    if not error <= tolerance:
        endless = _average(mdp, aim / 1000)
        state = int(np.abs(endless.gain).argmax())
        if abs(endless.gain[state]) > endless.error:
            raise PlanningError(
                f"the total is unbounded: from state {mdp.state_names[state]!r} it changes by "
                f"{endless.gain[state]:.4g} a step for ever; use a discount below 1, a horizon, "
                "or the average"
            )
    return ValueSolution(mdp, mdp.choices.actions[policy], error, mdp.sign * values + 0.0, 1.0)


def _over_horizon(mdp: MDP, discount: float, horizon: int) -> ValueSolution:
    horizon = check_horizon(horizon, mdp.states, mdp.choices.next_states.size)
    values, policy, error = finite_horizon(mdp.choices, discount, horizon)
    values = mdp.sign * values + 0.0
    return ValueSolution(mdp, mdp.choices.actions[policy], error, values[0], discount, values)


def tolerances(mdp: MDP, given: float | None) -> tuple[float, float]:
    """The error to accept, and that to aim at: rewards in small units deserve a good policy too."""
    largest = max(-float(mdp.choices.rewards.min()), float(mdp.choices.rewards.max()))
    default = max(TOLERANCE, 1e-9 * largest)
    tolerance = default if given is None else checks.positive("tolerance", given)
    return tolerance, tolerance * min(largest or 1.0, 1.0)
