"""Refusing problems that are too large for an agent."""

from sortes.core.errors import InputError
from sortes.interfaces.mdp import MDPProblem
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# For the agents that plan by plain value iteration.
MAX_SWEPT_PAIRS = 20_000
MAX_SWEEPS = 1000


def check_size(agent: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"the problem is too large for {agent}: {what} may be at most {limit:,}")


def counts_to_sweep(problem: MDPProblem, agent: str) -> TransitionCounts:
    check_size(agent, problem.states * problem.actions, MAX_SWEPT_PAIRS, "states × actions")
    return TransitionCounts.empty(problem.states, problem.actions, problem.steps)
