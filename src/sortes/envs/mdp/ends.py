"""How a continuing run plays a model whose episodes end."""

import math

import numpy as np

from sortes.core.arrays import Floats
from sortes.envs.mdp.optimal_gaps import reachable_gains
from sortes.planning.model.mdp import MDP

# Pauses are long enough once the best gain is this share of what it is without them.
_SHARE_OF_GAIN = 0.1
_SAME_GAIN = 1e-9
_MAX_PAUSE = 2**20


def continuing_model(mdp: MDP) -> MDP:
    """The model in which each end leads to a fresh start.

    Where going on has a cost, the point of ending is that the costs stop, and where every state
    pays, the point is to last. A start at once would take either away. The run then pauses at the
    end, for nothing, for so long that the gain follows the total of an episode.
    """
    restarted = mdp.restarted()
    if restarted is mdp:
        return mdp
    going_on_pays = _going_on_pays(mdp)
    if not (going_on_pays or mdp.choices.rewards.min() < 0):
        return restarted
    first = before = _best_gain(restarted)
    if not (going_on_pays or first < 0):
        return restarted
    for doublings in range(_MAX_PAUSE.bit_length()):
        paused = _with_pause(mdp, restarted.start, 2**doublings)
        gain = _best_gain(paused)
        never_ends = going_on_pays and math.isclose(gain, before, rel_tol=_SAME_GAIN)
        if never_ends or abs(gain) <= _SHARE_OF_GAIN * abs(first):
            return paused
        before = gain
    # No policy is likely to end, so no pause would help.
    return restarted


def _going_on_pays(mdp: MDP) -> bool:
    """Whether each state that need not end has a step that goes on and pays."""
    state, _, next_state, _, reward = mdp.outcomes()
    goes_on = ~mdp.ends[next_state]
    paying = state[goes_on & (mdp.sign * reward > 0)]
    return bool(paying.size and np.isin(state[goes_on], paying).all())


def _best_gain(mdp: MDP) -> float:
    """0 where it cannot be told from that."""
    gains = reachable_gains(mdp.choices, mdp.start > 0).gains
    gain = float(gains.gain.max())
    return gain if abs(gain) > gains.error else 0.0


def _with_pause(mdp: MDP, start: Floats, pause: int) -> MDP:
    """Each step at an end leads to a fresh start with probability 1 / `pause`."""
    state, action, next_state, prob, reward = mdp.outcomes()
    at_end, starts = mdp.ends[state], np.flatnonzero(start)
    ends, actions, probs = (column[at_end, np.newaxis] for column in (state, action, prob))
    restarts = np.broadcast_arrays(ends, actions, starts, probs * start[starts] / pause, 0.0)
    others = state, action, next_state, np.where(at_end, prob * (1 - 1 / pause), prob), reward
    state, action, next_state, prob, reward = map(np.append, others, restarts)
    return MDP.from_outcomes(
        state,
        action,
        next_state,
        prob,
        reward,
        start,
        state_names=mdp.state_names,
        action_names=mdp.action_names,
        minimize=mdp.minimize,
    )
