"""The kinds of reward that a bandit takes, and checks on the rewards, counts and priors given."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, short_repr
from sortes.online.validation import MAX_BATCH, in_order
from sortes.posteriors.arm_stats import ArmStats

RANGES = {"binary": (0.0, 1.0), "unit": (0.0, 1.0), "real": (-math.inf, math.inf)}
_ADVICE = {
    "binary": 'must be 0 or 1, not {}; for other numbers, use rewards="unit" or "real"',
    "unit": 'must be a number from 0 to 1, not {}; for other numbers, use rewards="real"',
    "real": f"must be a finite number of size at most {MAX_REWARD:g}, not {{}}",
}
_SLACK = 1 + 1e-9

Prior = tuple[float, float]


def as_float(value: Any) -> float:
    """A number of any type, with True and False as 1 and 0. Anything else gives NaN."""
    try:
        is_number = checks.is_number(value) or isinstance(value, bool | np.bool_ | Decimal)
        return float(value) if is_number else math.nan
    except (OverflowError, ValueError):
        return math.nan


def check_reward(kind: str, value: Any, name: str = "the reward") -> float:
    number = value if type(value) is int or type(value) is float else as_float(value)
    if _is_valid(kind, number):
        return float(number)
    raise InputError(f"{name} {_ADVICE[kind].format(short_repr(value))}")


def check_rewards(kind: str, values: Any) -> Floats:
    is_array = hasattr(values, "__array__") and np.iterable(values) and not np.ma.isMA(values)
    if not is_array or np.size(values) > MAX_BATCH:
        values = in_order("rewards", values)
    try:
        rewards = np.asarray(values)
    except ValueError:
        raise InputError(f"rewards must be a list of numbers, not {short_repr(values)}") from None
    if rewards.ndim == 1 and rewards.dtype.kind in "biuf":
        rewards = rewards.astype(np.float64)
        if _is_valid(kind, rewards).all():
            return rewards
    return np.array([check_reward(kind, value, f"reward {i}") for i, value in enumerate(values)])


def check_prior(kind: str, prior: Any) -> Prior:
    """(alpha, beta) for rewards in [0, 1], and (mean, sd) for real ones."""
    prior = prior.tolist() if isinstance(prior, np.ndarray) and prior.size == 2 else prior
    if not isinstance(prior, tuple | list) or len(prior) != 2:
        pair = "(mean, sd)" if kind == "real" else "(alpha, beta)"
        raise InputError(f"a prior for {kind} rewards is a pair {pair}, not {short_repr(prior)}")
    first, second = prior
    if kind == "real":
        mean = checks.number("the prior's mean", first, -MAX_REWARD, MAX_REWARD)
        return mean, checks.number("the prior's sd", second, 1 / MAX_REWARD, MAX_REWARD)
    alpha = checks.number("the prior's alpha", first, 1e-6, checks.MAX_COUNT)
    return alpha, checks.number("the prior's beta", second, 1e-6, checks.MAX_COUNT)


def summarize(kind: str, trials: Any, successes: Any, mean: Any, sd: Any) -> list[float]:
    """The trials, total and sum of squared deviations that one arm's summary stands for."""
    trials = checks.integer("trials", trials)
    if (successes is None) == (mean is None):
        raise InputError("give the trials with either successes= or mean=")
    if successes is not None:
        if kind == "real" or sd is not None:
            raise InputError("successes= counts rewards of 1; for other rewards give mean= and sd=")
        check = checks.integer if kind == "binary" else checks.number
        total = check("successes", successes, 0, trials)
        return [trials, total, total * (1 - total / max(trials, 1))]
    low, high = (-MAX_REWARD, MAX_REWARD) if kind == "real" else RANGES[kind]
    mean = checks.number("mean", mean, low, high)
    if sd is None and kind == "real" and trials > 1:
        raise InputError("real rewards need sd= as well as mean=, to tell luck from merit")
    widest = math.inf if kind == "real" else trials * mean * (1 - mean)
    if sd is None or kind == "binary":
        return [trials, trials * mean, 0.0 if kind == "real" else widest]
    squares = checks.number("sd", sd, 0, high) ** 2 * max(trials - 1, 0)
    return [trials, trials * mean, min(squares, widest)]


def check_sums(kind: str, arms: int, trials: Any, totals: Any, squares: Any) -> ArmStats:
    """Each arm's trials, total and sum of squared deviations, with a guess at their extremes."""
    trials = checks.numbers("trials", trials, 0, checks.MAX_COUNT)
    totals = checks.numbers("totals", totals, RANGES[kind][0])
    if squares is None and kind == "real":
        raise InputError("real rewards need squares as well as totals, to tell luck from merit")
    sums = [trials, totals] + ([] if squares is None else [checks.numbers("squares", squares, 0)])
    if any(array.size != arms for array in sums):
        raise InputError(f"trials, totals and squares must each cover all {arms:,} arms")
    most = MAX_REWARD if kind == "real" else 1.0
    impossible = np.abs(totals) > trials * most * _SLACK
    if squares is not None:
        impossible |= sums[2] > trials * (most * _SLACK) ** 2
    if impossible.any():
        arm = impossible.argmax()
        raise InputError(f"{trials[arm]:g} {kind} rewards cannot have the sums given for arm {arm}")
    totals = np.minimum(totals, trials * most)
    means = totals / np.maximum(trials, 1e-300)
    squares = totals * (1 - means) if squares is None else sums[2]
    tried = trials > 0
    reach = 2 * np.sqrt(squares[tried] / trials[tried])
    lowest = max((means[tried] - reach).min(initial=math.inf), RANGES[kind][0])
    highest = min((means[tried] + reach).max(initial=-math.inf), RANGES[kind][1])
    return ArmStats(trials, totals, squares, np.array([lowest, highest]))


def _is_valid(kind: str, value: Any) -> Any:
    if kind == "binary":
        return (value == 0) | (value == 1)
    return (value >= 0) & (value <= 1) if kind == "unit" else abs(value) <= MAX_REWARD
