"""Refusing problems that an agent cannot play."""

import math

from sortes.core.errors import InputError
from sortes.interfaces.mdp import MDPProblem
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# These limits are for the agents that plan by plain value iteration.
MAX_SWEPT_PAIRS = 20_000
MAX_SWEEPS = 1000


def check_size(agent: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"the problem is too large for {agent}: {what} may be at most {limit:,}")


def counts_to_sweep(problem: MDPProblem, agent: str) -> TransitionCounts:
    check_size(agent, problem.states * problem.actions, MAX_SWEPT_PAIRS, "states × actions")
    return TransitionCounts.create(problem.states, problem.actions, problem.steps)


def bounded_scale(problem: MDPProblem, agent: str) -> RewardScale:
    """The scale of the rewards, for an agent that needs them to lie in a known range."""
    low, high = problem.reward_range
    if not math.isfinite(high - low):
        raise InputError(f"{agent} needs a bounded range of rewards; try opsrl")
    return RewardScale.create(problem.reward_range, problem.rewards)
