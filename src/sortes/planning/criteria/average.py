"""Average reward, for any finite MDP (Puterman, Markov Decision Processes, chapters 8 and 9)."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.planning.analysis import graph
from sortes.planning.criteria.shortest_path import Totals, collapse, expand, until_end
from sortes.planning.criteria.total import total_reward
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.driver import Iterate, Solver


class Gains(NamedTuple):
    gain: Floats
    bias: Floats
    policy: Ints
    error: float
    bias_residual: float
    keeping: Bools | None = None
    """The choices that lose no gain; None if all do."""


def average_reward(model: SparseMDP, aim: float) -> Gains:
    """Whatever the values, every state's optimal gain lies within the range of their residual."""
    search = Solver(model)
    plan = search.attempt(1.0, aim)
    if plan.span > aim and not search.seems_split:
        plan = search.undiscounted(aim)
    gain = np.full(plan.values.size, plan.middle)
    single = Gains(gain, plan.values, plan.policy, plan.span, plan.span)
    if single.error <= aim:
        return single
    return min(single, _multichain(model, aim), key=lambda found: found.error)


def _multichain(model: SparseMDP, aim: float) -> Gains:
    """Find each end component's gain, then the best components to end in, and then the bias."""
    labels, inside = graph.end_components(model, np.ones(model.rewards.size, bool))
    prizes, staying, error = _component_gains(model, labels, inside)
    least = prizes[prizes > -np.inf].min()
    unpaid = model._replace(rewards=np.zeros(inside.size))
    merged, places = collapse(unpaid, labels, inside, prizes - least)
    extra, chosen, routing_error = until_end(merged, aim / 4)
    gain, error = least + extra[places], error + routing_error

    losses = np.zeros(inside.size + 1)
    losses[merged.actions] = transforms.gaps(
        merged, merged.rewards + transforms.expected_next(merged, extra)
    )
    losses = losses[:-1]
    # Gains that differ by rounding alone are ties.
    keeping = losses <= max(min(2 * error, aim / 1000), _noise(extra))
    kept = transforms.restrict(model, keeping)
    kept.rewards[:] -= gain[transforms.choice_states(kept)]
    plan = _single_gain(kept, aim / 1000)
    policy, residual = kept.actions[plan.policy], max(-plan.low, plan.high)
    # The policy that is best for the bias too is preferred, if it can be certified.
    further = residual + _total_loss(model, policy, losses, aim)
    if error + further <= aim:
        return Gains(gain, plan.values, policy, error + further, residual, keeping)
    policy = expand(model, merged.actions[chosen], inside, staying)
    return Gains(gain, plan.values, policy, error, residual, keeping)


def _total_loss(model: SparseMDP, policy: Ints, losses: Floats, aim: float) -> float:
    """A bound on the gain that a policy gives away, over all its near ties."""
    if not losses[policy].any():
        return 0.0
    chain = transforms.select(model._replace(rewards=losses), policy, np.ones_like(policy))
    values, _, error = total_reward(chain, aim / 4)
    return float(values.max() + error)


def _component_gains(model: SparseMDP, labels: Ints, inside: Bools) -> Totals:
    """Each state's gain and choice if it stays in its end component; -inf if it has none."""
    owners, sizes = transforms.choice_states(model), np.bincount(labels)
    worth = np.where(inside, model.rewards, -np.inf)
    gains = np.maximum.reduceat(worth, model.first[:-1])
    policy = np.zeros(labels.size, np.int64)
    best = np.flatnonzero(worth == gains[owners])
    policy[owners[best]] = best

    # That settles components of one state. Each larger one is a model of its own.
    places = np.empty_like(labels)
    places[np.argsort(labels, kind="stable")] = transforms.ranges(np.zeros_like(sizes), sizes)
    choices = np.flatnonzero(inside & (sizes[labels[owners]] > 1))
    choices = choices[np.argsort(labels[owners[choices]], kind="stable")]
    error = 0.0
    for own in np.split(choices, np.flatnonzero(np.diff(labels[owners[choices]])) + 1):
        if own.size:
            part = transforms.select(model, own, np.bincount(places[owners[own]]), places)
            plan = _single_gain(part, _noise(part.rewards))
            chosen = own[plan.policy]
            gains[owners[chosen]], policy[owners[chosen]] = plan.middle, chosen
            error = max(error, plan.span)
    return Totals(gains, policy, error)


def _single_gain(model: SparseMDP, aim: float) -> Iterate:
    search = Solver(model)
    plan = search.attempt(1.0, aim)
    return plan if plan.span <= aim else search.undiscounted(aim)


def _noise(numbers: Floats) -> float:
    return 4e-14 * float(np.abs(numbers).max())
