"""Average reward, for any finite MDP (Puterman, Markov Decision Processes, chapters 8 and 9)."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints, magnitude
from sortes.planning.criteria.shortest_path import Totals, collapse, expand, until_end
from sortes.planning.criteria.total import total_reward
from sortes.planning.model import graph, transforms
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.driver import Iterate, Solver


class Gains(NamedTuple):
    gain: Floats
    bias: Floats
    policy: Ints
    error: float
    residual: float
    keeps_gain: Bools | None = None
    """The choices that lose no gain; None if all do."""


def average_reward(model: SparseMDP, target_error: float) -> Gains:
    """Whatever the values, every state's optimal gain lies within the range of their residual."""
    solver = Solver(model)
    iterate = solver.attempt(1.0, target_error)
    if iterate.span > target_error and not solver.seems_split:
        iterate = solver.undiscounted(target_error)
    gain = np.full(iterate.values.size, iterate.middle)
    single = Gains(gain, iterate.values, iterate.policy, iterate.span, iterate.span)
    if single.error <= target_error:
        return single
    return min(single, _multichain(model, target_error), key=lambda found: found.error)


def _multichain(model: SparseMDP, target_error: float) -> Gains:
    """Find each end component's gain, then the best components to end in, and then the bias."""
    labels, inside = graph.end_components(model, np.ones(model.rewards.size, bool))
    stop_rewards, staying, error = component_gains(model, labels, inside)
    # A component that can be left is no place to stop if it pays less than all that cannot.
    is_open = np.bincount(labels[transforms.choice_states(model)], ~inside)[labels] > 0
    least = stop_rewards[~is_open].min()
    unpaid = model._replace(rewards=np.zeros(inside.size))
    surplus = np.where(stop_rewards < least, np.nan, stop_rewards - least)
    merged, new_index = collapse(unpaid, labels, inside, surplus)
    extra, chosen, routing_error = until_end(merged, target_error / 4)
    gain, error = least + extra[new_index], error + routing_error

    losses = np.zeros(inside.size + 1)
    losses[merged.actions] = transforms.gaps(merged, transforms.q_values(merged, extra))
    losses = losses[:-1]
    # Gains that differ by rounding alone are ties.
    keeps_gain = losses <= max(min(2 * error, target_error / 1000), _noise(extra))
    kept = transforms.restrict(model, keeps_gain)
    kept.rewards[:] -= gain[transforms.choice_states(kept)]
    iterate = _single_gain(kept, target_error / 1000)
    policy, residual = kept.actions[iterate.policy], max(-iterate.low, iterate.high)
    # The policy that is best for the bias too is preferred, if it can be certified.
    further = residual + _total_loss(model, policy, losses, target_error)
    if error + further <= target_error:
        return Gains(gain, iterate.values, policy, error + further, residual, keeps_gain)
    policy = expand(model, merged.actions[chosen], inside, staying)
    return Gains(gain, iterate.values, policy, error, residual, keeps_gain)


def _total_loss(model: SparseMDP, policy: Ints, losses: Floats, target_error: float) -> float:
    """A bound on the gain that a policy gives away, over all its near ties."""
    if not losses[policy].any():
        return 0.0
    chain = transforms.markov_chain(model._replace(rewards=losses), policy)
    values, _, error = total_reward(chain, target_error / 4)
    return float(values.max() + error)


def component_gains(model: SparseMDP, labels: Ints, inside: Bools) -> Totals:
    """Each state's gain and choice if it stays in its end component; -inf if it has none."""
    owners, sizes = transforms.choice_states(model), np.bincount(labels)
    q_values = np.where(inside, model.rewards, -np.inf)
    gains = np.maximum.reduceat(q_values, model.first[:-1])
    policy = np.zeros(labels.size, np.int64)
    best = np.flatnonzero(q_values == gains[owners])
    policy[owners[best]] = best

    # That settles components of one state. Each larger one is a model of its own.
    new_index = np.empty_like(labels)
    new_index[np.argsort(labels, kind="stable")] = transforms.ranges(np.zeros_like(sizes), sizes)
    choices = np.flatnonzero(inside & (sizes[labels[owners]] > 1))
    choices = choices[np.argsort(labels[owners[choices]], kind="stable")]
    error = 0.0
    for own in np.split(choices, np.flatnonzero(np.diff(labels[owners[choices]])) + 1):
        if own.size:
            part = transforms.select(model, own, np.bincount(new_index[owners[own]]), new_index)
            iterate = _single_gain(part, _noise(transforms.best_rewards(part)))
            chosen = own[iterate.policy]
            gains[owners[chosen]], policy[owners[chosen]] = iterate.middle, chosen
            error = max(error, iterate.span)
    return Totals(gains, policy, error)


def _single_gain(model: SparseMDP, target_error: float) -> Iterate:
    solver = Solver(model)
    iterate = solver.attempt(1.0, target_error)
    return iterate if iterate.span <= target_error else solver.undiscounted(target_error)


def _noise(numbers: Floats) -> float:
    return 4e-14 * magnitude(numbers)
