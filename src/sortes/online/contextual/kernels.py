"""The compiled side of a contextual bandit. Rows are encoded contexts, and arms are indexes."""

import math
from typing import Any, NamedTuple

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.contextual import LARGEST_FEATURE
from sortes.numerics.random.rng import Rng
from sortes.online.contextual.layout import Layout


class BatchBuffer(NamedTuple):
    """The rounds of one call. Writing here is quicker than passing arrays."""

    rows: Floats
    arms: Ints
    rewards: Floats
    eligible: Bools


class BoundState(NamedTuple):
    agent: Any
    layout: Layout
    buffer: BatchBuffer
    rng: Rng


def is_in_range(row: Floats) -> bool:
    in_range = True
    for value in row:
        in_range &= abs(value) <= LARGEST_FEATURE
    return in_range


def choose(bound: BoundState, count: int) -> int:
    """An arm for each of the buffer's first rows; returns the last."""
    buffer, arm = bound.buffer, 0
    for i in range(count):
        bound.layout.fill_context(buffer.rows[i])
        arm = bound.agent.choose(bound.layout.context, buffer.eligible, bound.rng)
        _note_choice(buffer, i, arm)
    return arm


def act(bound: BoundState, count: int) -> int:
    """As `choose`, for an agent that cannot be told which arms are eligible."""
    buffer, arm = bound.buffer, 0
    for i in range(count):
        bound.layout.fill_context(buffer.rows[i])
        arm = bound.agent.act(bound.layout.context, bound.rng)
        _note_choice(buffer, i, arm)
    return arm


@compiled
def _note_choice(buffer: BatchBuffer, row: int, arm: int) -> None:
    if not (0 <= arm < buffer.eligible.size and buffer.eligible[arm]):
        raise InputError("the agent chose an arm that does not exist, or is not eligible")
    buffer.arms[row] = arm


def admit_and_learn(bound: BoundState, count: int) -> None:
    buffer = bound.buffer
    for i in range(count):
        # Products are taken in between, so that they are of what the agent has admitted.
        bound.layout.complete(buffer.arms[i], bound.agent.admit(buffer.arms[i], buffer.rows[i]))
        bound.agent.learn(buffer.arms[i], buffer.rewards[i])


def update(bound: BoundState, count: int) -> None:
    buffer = bound.buffer
    for i in range(count):
        bound.layout.fill_context(buffer.rows[i])
        bound.agent.update(buffer.arms[i], buffer.rewards[i], bound.layout.context, bound.rng)


def predict(bound: BoundState, rows: Floats, means: Floats, sds: Floats) -> None:
    for i in range(rows.shape[0]):
        bound.layout.fill_context(rows[i])
        bound.agent.predict(bound.layout.context, means[i], sds[i])


def predict_reward(bound_and_scores: tuple[BoundState, Floats, Floats], arm: int) -> Any:
    """In the buffer's first row. A shared model is shown the row of this arm alone."""
    bound, means, sds = bound_and_scores
    row = arm if means.size == 1 else 0
    bound.layout.fill_row(row, bound.buffer.rows[0])
    bound.agent.predict(bound.layout.context[row : row + 1], means, sds)
    return bound.agent.to_reward(means[arm - row])


def to_rewards(bound: BoundState, scores: Floats) -> None:
    for i in range(scores.size):
        scores[i] = bound.agent.to_reward(scores[i])


def floors(bound: BoundState, rows: Floats, eligible: Bools, out: Floats) -> None:
    for i in range(rows.shape[0]):
        bound.layout.fill_context(rows[i])
        bound.agent.floors(bound.layout.context, eligible, out[i])


def draw(rng: Rng, floors: Floats, contenders: Bools, means: Floats, sds: Floats) -> int:
    """Each arm with the probability of its floor, and otherwise the largest Gaussian score."""
    left, best, best_score, ties = rng.uniform(), 0, -math.inf, 0
    for arm in range(floors.size):
        if floors[arm] > 0:
            left, best = left - floors[arm], arm
            if left < 0:
                return arm
    for arm in range(floors.size):
        score = means[arm] + sds[arm] * rng.normal()
        if contenders[arm] and score >= best_score:
            ties = ties + 1 if score == best_score else 1
            if ties == 1 or rng.integer(ties) == 0:
                best, best_score = arm, score
    return best


def rebuild(bound: BoundState) -> None:
    bound.agent.rebuild()


def fill_context(layout: Layout, row: Floats) -> None:
    layout.fill_context(row)
