"""What follows a state that the log reaches but never leaves: an end, or a restart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortes.core.arrays import Bools
from sortes.core.errors import InputError, option, unknown
from sortes.core.labels import Label
from sortes.logs.plan.transitions import Transitions
from sortes.posteriors.arm_stats import ArmStats

RESTART = "restart"
# A log of so many transitions that reaches a state so seldom was merely cut off there.
_LONG_LOG, _FEW_ARRIVALS = 50, 2


def guessed_ends(log: Transitions) -> Bools:
    """The states that are reached but never left, unless the log says more about them."""
    cut_off = (log.arrivals[:-1] <= _FEW_ARRIVALS) & (log.arrivals.sum() >= _LONG_LOG)
    has_actions = ~np.isnan(log.listed_rewards).all(axis=1)
    marks_ends = log.arrivals[-1] > 0
    return np.asarray(~((log.departures > 0) | cut_off | has_actions | marks_ends))


def named_ends(log: Transitions, names: Sequence[Label]) -> Bools:
    ends = _named(log, names)
    if ends[log.departures > 0].all():
        raise InputError("every state that the log leaves has been named as an end")
    return ends


def named_restarts(log: Transitions, names: Sequence[Label]) -> Bools:
    restarts = _named(log, names)
    for state in np.flatnonzero(restarts & (log.departures > 0)):
        raise InputError(
            f"the log shows what follows {log.states[state]!r}, so leave it out of "
            f"{option('restarts', flag='--restart')}"
        )
    return restarts


def with_restarts(log: Transitions, restarts: Bools) -> Transitions:
    """Give these states one action, which pays nothing and leads to where the episodes begin."""
    actions = log.actions if RESTART in log.actions else [*log.actions, RESTART]
    restart, added = actions.index(RESTART), ((0, 0), (0, len(actions) - len(log.actions)))
    available = np.pad(log.available, added)
    listed = np.pad(log.listed_rewards, added, constant_values=np.nan)
    available[restarts], listed[restarts, restart] = np.arange(len(actions)) == restart, 0.0

    starts = log.starts()
    states, next_states = (axis.ravel() for axis in np.nonzero(np.outer(restarts, starts)))
    pairs = np.append(log.origins * len(actions) + log.chosen, states * len(actions) + restart)
    zeros = np.zeros(states.size)
    sums = map(np.append, log.rewards[:3], (starts[next_states], zeros, zeros))
    next_states = np.append(log.next_states, next_states)
    order = np.lexsort((next_states, pairs))
    return replace(
        log,
        actions=actions,
        pairs=pairs[order],
        next_states=next_states[order],
        rewards=ArmStats.from_sums(*(column[order] for column in sums)),
        available=available,
        listed_rewards=listed,
    )


def question(log: Transitions, ends: Bools) -> str:
    names = [log.states[state] for state in np.flatnonzero(ends)]
    as_end, as_restart = (
        option(keyword, names[0], flag=flag)
        for keyword, flag in (("ends", "--end"), ("restarts", "--restart"))
    )
    others = f" The same goes for {', '.join(map(repr, names[1:6]))}." if names[1:] else ""
    return (
        f"Is {names[0]!r} an end, after which nothing is earned or paid, or does the process "
        f"restart? Say {as_end} or {as_restart}.{others}"
    )


def _named(log: Transitions, names: Sequence[Label]) -> Bools:
    indices = {str(name): state for state, name in enumerate(log.states)}
    named = np.zeros(len(indices), bool)
    for name in map(str, names):
        if name not in indices:
            raise unknown("state", name, log.states)
        named[indices[name]] = True
    return named
