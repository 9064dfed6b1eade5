"""The compiled side of a learner. States and actions are indexes."""

from typing import Any, NamedTuple

from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.transition_counts import TransitionCounts


class BoundState(NamedTuple):
    agent: Any
    counts: TransitionCounts
    available: Bools
    steps: Floats
    rng: Rng


def act(bound: BoundState, state: int) -> int:
    action: int = bound.agent.act(state, bound.rng)
    if not (0 <= action < bound.counts.actions and bound.available[state, action]):
        raise InputError("the agent chose an action that is not available in its state")
    return action


def update(bound: BoundState, state: int, action: int, reward: float, next_state: int) -> None:
    """Count a step, and tell it to the agent as it was."""
    bound.counts.update(bound.counts.pair(state, action), reward, next_state)
    bound.steps[0] += 1
    bound.agent.update(state, action, reward, next_state, bound.rng)


def count(
    counts: TransitionCounts,
    pair: int,
    reward: float,
    next_state: int,
    times: float,
    sum_sq_dev: float,
) -> float:
    """Returns the pair's visits."""
    counts.observe(pair, reward, next_state, times, sum_sq_dev)
    return float(counts.visits[pair])


def observe(
    bound: BoundState,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    times: float,
    sum_sq_dev: float,
) -> None:
    bound.agent.observe(state, action, reward, next_state, times, sum_sq_dev)


def repeat(
    bound: BoundState, state: int, action: int, reward: float, next_state: int, times: int
) -> None:
    for _ in range(times):
        bound.agent.update(state, action, reward, next_state, bound.rng)
