"""`solve`: the optimal policy of an MDP, with a bound on its error."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, overload

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, option, short_repr
from sortes.planning import tolerances
from sortes.planning.criteria.average import average_reward
from sortes.planning.criteria.discounted import discounted_reward
from sortes.planning.criteria.finite_horizon import check_horizon, finite_horizon
from sortes.planning.criteria.unbounded import unbounded_total
from sortes.planning.model.mdp import MDP
from sortes.planning.solution import GainSolution, Solution, ValueSolution
from sortes.planning.solvers.driver import PlanningError


@overload
def solve(mdp: Any, *, tolerance: float | None = None) -> GainSolution: ...
@overload
def solve(mdp: Any, *, discount: float, tolerance: float | None = None) -> ValueSolution: ...
@overload
def solve(
    mdp: Any,
    *,
    horizon: int,
    discount: float | None = None,
    terminal: Any = None,
    tolerance: float | None = None,
) -> ValueSolution: ...
@overload
def solve(
    mdp: Any,
    *,
    discount: float | None,
    horizon: int | None,
    terminal: Any = None,
    tolerance: float | None = None,
) -> Solution: ...
def solve(
    mdp: Any,
    *,
    discount: float | None = None,
    horizon: int | None = None,
    terminal: Any = None,
    tolerance: float | None = None,
) -> Solution:
    """Optimise the average reward; or the total, given a `discount` (up to 1) or a `horizon`.

    `terminal` is each state's value when the horizon is reached, as a list or a mapping.
    The answer's `error` is within `tolerance`, or this raises. The default tolerance is 1e-6, and
    more only where the answer's own numbers are too large for that.
    """
    mdp, horizon = model_of(mdp), horizon_of(mdp, horizon)
    if tolerance is not None:
        tolerance = checks.positive("tolerance", tolerance)
    if discount is not None:
        discount = checks.number("discount", discount, 0, 1)
    if horizon is not None:
        discount = 1.0 if discount is None else discount
        solution = _over_horizon(mdp, discount, horizon, terminal_values(mdp, terminal))
        return tolerances.certified(solution, tolerance)
    if terminal is not None:
        raise InputError(f"terminal values need a horizon; give {option('horizon')} too")
    criterion: Callable[[MDP, float], Solution] = _average
    if discount is not None:
        criterion = partial(_discounted, discount) if discount < 1 else _total
    return tolerances.certified(tolerances.solve_at_scale(criterion, mdp, tolerance), tolerance)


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
    """An episodic problem brings its own, also from inside a Gymnasium environment."""
    if hasattr(given, "unwrapped"):
        given = getattr(given.unwrapped, "problem", None)
    return getattr(given, "horizon", None) if horizon is None else horizon


def terminal_values(mdp: MDP, given: Any) -> Floats:
    """What each state is worth at the horizon, as a reward."""
    if given is None:
        return np.zeros(mdp.states)
    return mdp.sign * mdp.spaces.by_state("terminal", given, checks.MAX_REWARD)


def _average(mdp: MDP, target_error: float) -> GainSolution:
    found = average_reward(mdp.choices, target_error)
    gain, bias = mdp.sign * found.gain + 0.0, mdp.sign * found.bias
    bias -= bias[bias.argmin()]
    return GainSolution(
        mdp, found.policy, found.error, gain, bias, found.residual, found.keeps_gain
    )


def _discounted(discount: float, mdp: MDP, target_error: float) -> ValueSolution:
    values, policy, error = discounted_reward(mdp.choices, discount, target_error)
    return ValueSolution(mdp, policy, error, mdp.sign * values + 0.0, discount)


def _total(mdp: MDP, target_error: float) -> ValueSolution:
    values, policy, error = unbounded_total(mdp.choices, target_error)
    solution = ValueSolution(mdp, policy, error, mdp.sign * values + 0.0, 1.0)
    has_answer = (np.isfinite(values) & ~mdp.ends).any() or np.isfinite(values).all()
    if has_answer and error <= tolerances.default_tolerance(solution):
        return solution
    endless = _average(mdp, target_error / 1000)
    # A state that loses for ever is no obstacle, so long as others have a finite total.
    growth = mdp.sign * endless.gain if has_answer else np.abs(endless.gain)
    if growth.max() > endless.error:
        state = int(growth.argmax())
        raise PlanningError(
            f"the total is unbounded: from state {mdp.state_names[state]!r} it changes by "
            f"{endless.gain[state]:.4g} per step for ever; use a discount below 1, a horizon, "
            "or the average"
        )
    return solution if has_answer else replace(solution, error=np.inf)


def _over_horizon(mdp: MDP, discount: float, horizon: int, terminal: Floats) -> ValueSolution:
    horizon = check_horizon(horizon, mdp.states, mdp.choices.next_states.size)
    values, policy, error = finite_horizon(mdp.choices, discount, horizon, terminal)
    values = mdp.sign * values + 0.0
    return ValueSolution(mdp, policy, error, values[0], discount, values)
