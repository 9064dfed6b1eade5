"""Starting a `Learner` from a log of transitions."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.labels import Label, to_json
from sortes.logs.common.grouping import group, take
from sortes.logs.plan.transitions import Transitions
from sortes.online.learner.api import Learner
from sortes.posteriors.arm_stats import pool
from sortes.posteriors.mdp.transition_counts import MAX_PAIRS


def seeded_learner(
    log: Transitions, ends: Collection[Label], others: Iterable[Label], seed: int | None
) -> Learner:
    """By way of the saved form, in which the state None lies between one episode and the next."""
    names = [None if state in ends else state for state in log.states] + [None]
    is_live = np.array([name is not None for name in names])
    kept = is_live[log.origins]
    pairs, indices = group(log.pairs[kept])
    rewards, next_states = take(log.rewards, kept), log.next_states[kept]

    counts: list[dict[Label | None, float]] = [{} for _ in pairs]
    for index, state, count in zip(indices, next_states, rewards.trials.tolist(), strict=True):
        counts[index][names[state]] = counts[index].get(names[state], 0) + count
    by_pair = pool(rewards, indices)
    figures = *np.divmod(pairs, len(log.actions)), by_pair.means, by_pair.sum_sq_dev, counts
    records = [
        _record(names[state], log.actions[action], mean, sum_sq_dev, seen)
        for state, action, mean, sum_sq_dev, seen in zip(*figures, strict=True)
    ]
    if not is_live[next_states].all():
        # Transitions out of an end are dropped, so they do not count as arrivals.
        kept_log = replace(log, pairs=log.pairs[kept], next_states=next_states, rewards=rewards)
        starts = kept_log.starts()
        seen = {names[state]: starts[state] for state in np.flatnonzero(starts)}
        records.append(_record(None, None, 0.0, 0.0, seen))

    logged = set(log.states)
    unlogged = [
        state for state in checks.listed("states", others, MAX_PAIRS) if state not in logged
    ]
    actions = np.array(log.actions, object)
    saved = {
        "format": Learner.FORMAT,
        "version": 1,
        "agent": "opsrl",
        "states": [to_json(name) for name in (*names, *unlogged) if name is not None],
        "actions": log.actions,
        "available": [
            [name, actions[available].tolist()]
            for name, available in zip(names, log.available, strict=False)
            if name is not None and available.any()
        ],
        "reward_range": None,
        "pairs": records,
    }
    return Learner.from_dict(saved, seed=seed)


def _record(state: Any, action: Any, mean: float, sum_sq_dev: float, counts: Any) -> dict[str, Any]:
    return {
        "state": state,
        "action": action,
        "mean_reward": mean,
        "reward_squares": sum_sq_dev,
        "next": list(counts.items()),
    }
