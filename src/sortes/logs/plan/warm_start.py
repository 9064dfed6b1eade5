"""Starting a `Learner` from a log of transitions."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sortes.core.labels import Label
from sortes.logs.common.grouping import group, take
from sortes.logs.plan.transitions import Transitions
from sortes.online.learner.api import Learner
from sortes.posteriors.arm_stats import pool


def seeded_learner(log: Transitions, ends: Collection[Label], seed: int | None) -> Learner:
    """By way of the saved form, in which the state None lies between one episode and the next."""
    names = [None if state in ends else state for state in log.states] + [None]
    going = np.array([name is not None for name in names])
    kept = going[log.pairs // len(log.actions)]
    pairs, places = group(log.pairs[kept])
    paid, next_states = take(log.paid, kept), log.next_states[kept]

    moves: list[dict[Label | None, float]] = [{} for _ in pairs]
    for place, target, count in zip(places, next_states, paid.trials.tolist(), strict=True):
        moves[place][names[target]] = moves[place].get(names[target], 0) + count
    totals = pool(paid, places)
    figures = *np.divmod(pairs, len(log.actions)), totals.means, totals.sum_sq_dev, moves
    records = [
        _record(names[state], log.actions[action], mean, squares, seen)
        for state, action, mean, squares, seen in zip(*figures, strict=True)
    ]
    if not going[next_states].all():
        # Episodes begin in the states that are left more often than they are entered.
        left = np.bincount(pairs // len(log.actions), totals.trials, going.size)
        surplus = left - np.bincount(next_states, paid.trials, going.size)
        starts = {names[state]: surplus[state] for state in np.flatnonzero(surplus > 0)}
        records.append(_record(None, None, 0.0, 0.0, starts))

    actions = np.array(log.actions, object)
    saved = {
        "format": Learner.FORMAT,
        "version": 1,
        "agent": "opsrl",
        "states": [name for name in names if name is not None],
        "actions": log.actions,
        "available": [
            [name, actions[exists].tolist()]
            for name, exists in zip(names, log.exists, strict=False)
            if name is not None and exists.any()
        ],
        "reward_range": None,
        "pairs": records,
    }
    return Learner.from_dict(saved, seed=seed)


def _record(state: Any, action: Any, mean: float, squares: float, moves: Any) -> dict[str, Any]:
    return {
        "state": state,
        "action": action,
        "mean_reward": mean,
        "reward_squares": squares,
        "next": list(moves.items()),
    }
