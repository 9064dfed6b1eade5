"""MDPs drawn from the posterior, given a log of transitions.

A pair's next state has Dirichlet weights: its counts, and a prior on a few states drawn afresh each
time. The prior's weight is the pair's share of next states seen only once, as in Good and Turing's
rule, plus an amount that differs from draw to draw, as a log cannot tell how much it has missed.
"""

from collections.abc import Callable, Iterator

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.logs.common.grouping import sums, take
from sortes.logs.plan.empirical_mdp import PRIOR_STATES, Models
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP

_LEAST_DOUBT, _MOST_DOUBT = 0.002, 2.0
_ANYWHERE = 0.1
_OUTCOMES_AT_ONCE = 1 << 15


def posterior_draws(
    models: Models, count: int, rng: np.random.Generator, policy: Ints | None = None
) -> Iterator[SparseMDP]:
    """With a `policy`, only its choices are drawn, and each model has no others."""
    choices = np.arange(models.tries.size) if policy is None else policy
    layout = models.frequencies if policy is None else models.following(policy)
    lengths, places = transforms.outcome_indices(models.frequencies, choices)
    outcomes, owners = take(models.outcomes, places), models.owners[places]
    singles = np.bincount(models.owners, models.outcomes.trials == 1)
    novelty = np.where(models.tries > 0, singles / np.maximum(models.tries, 1), 1)
    free = np.flatnonzero(models.is_prior[places] & ~models.is_end[owners])
    guess = _guesser(models, places[free])
    centres, spreads = _reward_law(models)
    means = np.where(models.is_prior[places], centres[owners], outcomes.means)
    at_once = max(_OUTCOMES_AT_ONCE // places.size, 1)
    for done in range(0, count, at_once):
        size = min(at_once, count - done)
        shapes = np.tile(outcomes.trials + models.is_end[owners], (size, 1))
        doubts = _LEAST_DOUBT * (_MOST_DOUBT / _LEAST_DOUBT) ** rng.random((size, 1))
        shapes[:, free] = (doubts + novelty[owners[free]]) / PRIOR_STATES
        next_states = np.tile(layout.next_states, (size, 1))
        next_states[:, free] = guess(rng.random((3, size, free.size)))
        probs, starts = rng.standard_gamma(shapes), layout.offsets[:-1]
        probs /= np.add.reduceat(probs, starts, axis=1).repeat(lengths, axis=1)
        rewards = np.add.reduceat(probs * means, starts, axis=1)
        rewards += spreads[choices] * rng.normal(size=rewards.shape)
        for i in range(size):
            yield layout._replace(rewards=rewards[i], next_states=next_states[i], probs=probs[i])


def _guesser(models: Models, free: Ints) -> Callable[[Floats], Ints]:
    """The prior's next states: mostly what the same action was seen to do in other states.

    That is either to go to the same state, as "replace" does, or to move as far along the list of
    states, as "keep" does; each in proportion to how often two of its transitions agree in that.
    """
    model, done = models.frequencies, transforms.state_count(models.frequencies) - 1
    actions, origins = model.actions[models.owners], transforms.choice_states(model)[models.owners]
    seen = np.flatnonzero(~models.is_prior)
    seen = seen[np.argsort(actions[seen], kind="stable")]
    next_states = model.next_states[seen].astype(np.int64)
    moves = next_states - origins[seen]
    sizes = np.bincount(actions[seen], minlength=actions.max() + 1)

    def agreement(values: Ints) -> Floats:
        span = 2 * done + 1
        keys, counts = np.unique(actions[seen] * span + values + done, return_counts=True)
        return sums(keys // span, counts**2, sizes.size)[actions[free]]

    by_move = agreement(moves)
    by_move = by_move / np.maximum(by_move + agreement(next_states), 1)
    firsts, sizes = (sizes.cumsum() - sizes)[actions[free]], sizes[actions[free]]
    places = done + (next_states == done).any()

    def guess(uniforms: Floats) -> Ints:
        example, kind, wild = uniforms
        like = np.minimum(firsts + (example * sizes).astype(np.int64), seen.size - 1)
        moved = np.clip(origins[free] + moves[like], 0, done - 1)
        alike = np.where((kind < by_move) & (next_states[like] != done), moved, next_states[like])
        anywhere: Ints = (kind * places).astype(np.int64)
        return np.where((wild < _ANYWHERE) | (sizes == 0), anywhere, alike)

    return guess


def _reward_law(models: Models) -> tuple[Floats, Floats]:
    """The mean of each choice's reward, and the sd of what the next state leaves open."""
    tried, means = models.tries > 0, models.frequencies.rewards
    squares = np.bincount(models.owners, models.outcomes.sum_sq_dev)
    freedoms = models.tries - np.bincount(models.owners, ~models.is_prior)
    typical = squares.sum() / freedoms.sum() if freedoms.any() else means[tried].var()
    spreads = np.sqrt((squares + typical) / (freedoms + 1) / np.maximum(models.tries, 1))
    spreads[~tried] = means[tried].std()
    listed = np.where(models.is_end, 0.0, models.listed_rewards)
    means = np.where(tried, means, means[tried].mean())
    return np.where(np.isnan(listed), means, listed), np.where(np.isnan(listed), spreads, 0.0)
