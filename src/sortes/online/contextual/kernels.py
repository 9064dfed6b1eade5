"""The compiled side of a contextual bandit. Rows are encoded contexts, and arms are indexes."""

import math
from typing import Any, NamedTuple

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.capabilities import Draws
from sortes.interfaces.contextual import LARGEST_FEATURE
from sortes.numerics.random.rng import Rng
from sortes.online.contextual.effects.posterior import EffectPosterior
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


class WithEffects(NamedTuple):
    bound: BoundState
    effects: EffectPosterior
    draws: Draws


@compiled
def _is_in_range(row: Floats) -> bool:
    """A lone array comes unchecked, since it is checked sooner here than in Python."""
    in_range = True
    for value in row:
        in_range &= abs(value) <= LARGEST_FEATURE
    return in_range


def choose(bound: BoundState, count: int) -> int:
    """An arm for each of the buffer's first rows. Returns the last, or -1 if out of range."""
    buffer, arm = bound.buffer, -1
    for i in range(count * _is_in_range(buffer.rows[0])):
        bound.layout.fill_context(buffer.rows[i])
        arm = bound.agent.choose(bound.layout.context, buffer.eligible, bound.rng)
        _note_choice(buffer, i, arm)
    return arm


def act(bound: BoundState, count: int) -> int:
    """As `choose`, for an agent that cannot be told which arms are eligible."""
    buffer, arm = bound.buffer, -1
    for i in range(count * _is_in_range(buffer.rows[0])):
        bound.layout.fill_context(buffer.rows[i])
        arm = bound.agent.act(bound.layout.context, bound.rng)
        _note_choice(buffer, i, arm)
    return arm


@compiled
def _note_choice(buffer: BatchBuffer, row: int, arm: int) -> None:
    if not (0 <= arm < buffer.eligible.size and buffer.eligible[arm]):
        raise InputError("the agent chose an arm that does not exist, or is not eligible")
    buffer.arms[row] = arm


def admit_and_learn(bound: BoundState, count: int) -> int:
    """Returns how many rows were learned, which is none if they are out of range."""
    buffer = bound.buffer
    count *= _is_in_range(buffer.rows[0])
    for i in range(count):
        # Products are taken in between, so that they are of what the agent has admitted.
        bound.layout.complete(buffer.arms[i], bound.agent.admit(buffer.arms[i], buffer.rows[i]))
        bound.agent.learn(buffer.arms[i], buffer.rewards[i])
    return count


def update(bound: BoundState, count: int) -> int:
    """As `admit_and_learn`, for an agent that has only `update`."""
    buffer = bound.buffer
    count *= _is_in_range(buffer.rows[0])
    for i in range(count):
        bound.layout.fill_context(buffer.rows[i])
        bound.agent.update(buffer.arms[i], buffer.rewards[i], bound.layout.context, bound.rng)
    return count


def predict(bound: BoundState, rows: Floats, means: Floats, sds: Floats) -> None:
    for i in range(rows.shape[0]):
        bound.layout.fill_context(rows[i])
        bound.agent.predict(bound.layout.context, means[i], sds[i])


def to_rewards(bound: BoundState, scores: Floats) -> None:
    for i in range(scores.size):
        scores[i] = bound.agent.to_reward(scores[i])


def draws(
    bound: BoundState, rows: Floats, floors: Floats, contenders: Bools, means: Floats, sds: Floats
) -> None:
    """Turn each row's predictions into the distribution of its choice."""
    for i in range(rows.shape[0]):
        bound.layout.fill_context(rows[i])
        _fill_draws(bound, Draws(floors[i], contenders, means[i], sds[i]))


@compiled
def _fill_draws(bound: BoundState, out: Draws) -> None:
    for arm in range(out.floors.size):
        out.floors[arm], out.contenders[arm] = 0.0, bound.buffer.eligible[arm]
    bound.agent.draws(bound.layout.context, out)


def predict_with_effects(state: WithEffects, count: int, now: int, to_choose: bool) -> None:
    """The rewards in the buffer's first row; or, `to_choose`, the distribution of the choice."""
    bound, means, sds = state.bound, state.draws.means, state.draws.sds
    bound.layout.fill_context(bound.buffer.rows[0])
    # Arms with effects are many, and explore by those. The agent's sds would take most of the time.
    wanted = 0 if to_choose and state.effects.arm_entries.rows.size else sds.size
    bound.agent.predict(bound.layout.context, means, sds[:wanted])
    for arm in range(means.size):
        score, sd = means[arm], 0.0
        if wanted:
            sd = bound.agent.to_reward(score + sds[arm]) - bound.agent.to_reward(score - sds[arm])
        means[arm], sds[arm] = bound.agent.to_reward(score), sd * sd / 4
    state.effects.add_to(count, now, to_choose, means, sds)
    for arm in range(sds.size):
        sds[arm] = math.sqrt(min(sds[arm], 1e300))
    if to_choose:
        _fill_draws(bound, state.draws)


def learn_effects(state: WithEffects, count: int, now: int, arm: int, reward: float) -> float:
    """In the buffer's first row. A shared model is shown the row of this arm alone."""
    bound, context = state.bound, state.bound.layout.context
    row = arm if len(context) > 1 else 0
    means = state.draws.means[row : arm + 1] if len(context) > 1 else state.draws.means
    bound.layout.fill_row(row, bound.buffer.rows[0])
    bound.agent.predict(context[row : row + 1], means, means[:0])
    return state.effects.learn(count, now, arm, reward - bound.agent.to_reward(means[arm - row]))


def draw(state: tuple[Draws, Bools, Rng]) -> int:
    """Each eligible arm with the probability of its floor, and otherwise the largest score."""
    scores, eligible, rng = state
    while True:
        arm = rng.integer(eligible.size)
        if eligible[arm]:
            break
    if rng.uniform() < scores.floors[arm]:
        return arm
    best, best_score, ties = arm, -math.inf, 0
    for arm in range(eligible.size):
        score = scores.means[arm] + scores.sds[arm] * rng.normal()
        if scores.contenders[arm] and score >= best_score:
            ties = ties + 1 if score == best_score else 1
            if ties == 1 or rng.integer(ties) == 0:
                best, best_score = arm, score
    return best


def note_choice(bound: BoundState) -> None:
    bound.agent.note_choice()


def rebuild(bound: BoundState) -> None:
    bound.agent.rebuild()


def fill_context(layout: Layout, row: Floats) -> None:
    layout.fill_context(row)
