"""`plan`: what to do in each state, from a log of transitions, and how sure that is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, unknown
from sortes.core.labels import Label
from sortes.logs.plan.empirical_mdp import Models
from sortes.logs.plan.posterior import posterior_draws
from sortes.logs.plan.report import Plan, StateRow
from sortes.logs.plan.transitions import Transitions, read_transitions
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP
from sortes.tables import Where, read_table, spelled

MAX_DRAWS, MAX_DRAWN_VALUES = 10**6, 10**8
# This discount looks 100,000 steps ahead, and stands in for the plain total and the average.
FARTHEST = 0.99999


def plan(
    table: Any,
    rewards: Any = None,
    *,
    discount: float | None = None,
    average: bool = False,
    ends: Sequence[Label] | None = None,
    level: float = 0.95,
    draws: int | None = None,
    seed: int | None = 0,
    where: Where = None,
    state: str | None = None,
    action: str | None = None,
    next_state: str | None = None,
    reward: str | None = None,
    cost: str | None = None,
    count: str | None = None,
    done: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Plan:
    """Recommend an action for each state in a log of state, action, next state and reward.

    It optimises the total, discounted by 0.99 unless told otherwise (1 is for logs with ends), or
    with `average` the long-run reward a step.

    `rewards` is a second table, for a log that has none. `ends` names the states in which nothing
    more is earned. `draws` from the posterior give P(best) and the intervals: 1,000 by default,
    fewer for a large model. `state` to `done` name columns.
    """
    discount = _discount(discount, average)
    level = checks.number("level", level, 0.01, 0.999)
    rng = np.random.default_rng(checks.seed(seed))
    given = {"state": state, "action": action, "next_state": next_state}
    log = read_transitions(
        read_table(table, where=where, sheet=sheet, decimal=decimal),
        None if rewards is None else read_table(rewards, decimal=decimal),
        given | {"reward": reward, "cost": cost, "count": count, "done": done},
    )
    final = _ends(log, ends)
    if average and (final.any() or (log.next_states == final.size).any()):
        raise InputError(
            "this log has ends, after which the average is 0; for the total, say --discount 1"
        )
    models = Models.of(log, final, FARTHEST if discount is None else min(discount, FARTHEST))
    most = min(MAX_DRAWS, MAX_DRAWN_VALUES // final.size)
    if draws is None:
        draws = min(int(np.clip(2e7 / models.is_prior.size, 200, 1000)), most)
    draws = checks.integer("draws", draws, 40, most)

    observed = models.observed()
    wins = np.zeros(models.tries.size)
    for draw in posterior_draws(models, draws, rng):
        wins += models.are_best(draw, models.optimal_values(draw))
    p_best = wins / draws
    policy = _recommended(models, observed, p_best)
    values = models.values(models.following(policy, observed))
    values = log.sign * (_undiscounted(models, policy, values) if discount == 1 else values)
    drawn = list(map(models.values, posterior_draws(models, draws, rng, policy)))
    low, high = np.quantile(log.sign * np.array(drawn), [(1 - level) / 2, (1 + level) / 2], axis=0)
    figures = np.column_stack(
        [p_best[policy], values, np.minimum(low, values), np.maximum(high, values)]
    )
    # What is left of an exact zero after solving is rounding.
    figures[:, 1:][np.abs(figures[:, 1:]) < 1e-8 * models.scale / (1 - models.discount)] = 0.0
    if average:
        figures[:, 1:] *= 1 - FARTHEST
    actions, tries = models.frequencies.actions, models.tries
    advice = [
        StateRow(name, log.actions[actions[choice]], int(tries[choice]), *figures[place].tolist())
        if tries[choice]
        else StateRow(name, None, 0, None, None, None, None)
        for place, (name, choice) in enumerate(zip(log.states, policy, strict=False))
        if not final[place]
    ]
    untried = (tries == 0) & ~models.is_end
    unseen = zip(
        transforms.choice_states(models.frequencies)[untried], actions[untried], strict=True
    )
    return Plan(
        states=tuple(advice),
        unseen=tuple((log.states[s], log.actions[a]) for s, a in unseen),
        ends=tuple(log.states[place] for place in np.flatnonzero(final)),
        discount=discount,
        level=level,
        log=log,
    )


def _discount(given: float | None, average: bool) -> float | None:
    """None stands for the average."""
    if checks.flag("average", average):
        if given is not None:
            raise InputError("ask for the average or for a discount, not both")
        return None
    discount = checks.number("discount", 0.99 if given is None else given, 0, 1)
    if FARTHEST < discount < 1:
        raise InputError(f"a discount below 1 must be at most {FARTHEST}; or say --average")
    return discount


def _undiscounted(models: Models, policy: Ints, values: Floats) -> Floats:
    """The plain totals, by extrapolating from `values` and those of ten times the impatience."""
    nearer = replace(models, discount=1 - 10 * (1 - models.discount))
    change = values - nearer.values(nearer.following(policy, nearer.observed()))
    if np.abs(change).max() > 0.1 * max(np.abs(values).max(), models.scale):
        raise InputError(
            "the total is unbounded, or takes thousands of steps to earn; use a discount below 1 "
            "or --average, or name the ends with --end"
        )
    return values + change / 9


def _ends(log: Transitions, named: Sequence[Label] | None) -> Bools:
    """Which states end an episode. Unless they are named: those that are reached but never left."""
    size = len(log.states)
    left = np.bincount(log.pairs // len(log.actions), minlength=size) > 0
    if named is None:
        arrivals = np.bincount(log.next_states, log.paid.trials, size + 1)
        # Where a long log stops in a new state, it was cut off.
        cut_off = (arrivals[:size] <= 2) & (log.paid.trials.sum() >= 50)
        has_actions = ~np.isnan(log.listed_rewards).all(axis=1)
        any_done = arrivals[size] > 0
        return np.asarray(~(left | cut_off | has_actions | any_done))
    places = {str(name): place for place, name in enumerate(log.states)}
    final = np.zeros(size, bool)
    for name in map(spelled, checks.one_or_several("ends", named, max(size, checks.MAX_ARMS))):
        if name not in places:
            raise unknown("state", name, log.states)
        final[places[name]] = True
    if final[left].all():
        raise InputError("every state that the log leaves has been named as an end")
    return final


def _recommended(models: Models, observed: SparseMDP, p_best: Floats) -> Ints:
    """The best choice by the log's own frequencies, unless one tried as often is likelier best.

    So neither the prior nor one lucky transition can carry a recommendation.
    """
    tries = models.tries
    best = models.are_best(observed, models.optimal_values(observed), among=models.usable)
    favourite = models.highest(np.where(best, tries, -1.0))[transforms.choice_states(observed)]
    return models.highest(np.where(tries >= tries[favourite], p_best + 1e-9 * best, -1.0))
