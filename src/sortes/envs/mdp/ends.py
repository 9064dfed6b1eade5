"""How a continuing run plays a model whose episodes end."""

import numpy as np

from sortes.core.arrays import Floats
from sortes.envs.mdp.optimal_gaps import reachable_gains
from sortes.planning.model import transforms
from sortes.planning.model.mdp import MDP

# With pauses, the best policy pays at most this share of the cost per step of never ending.
_SHARE_OF_ENDLESS_COST = 0.1
_MAX_PAUSE = 2**20


def continuing_model(mdp: MDP) -> MDP:
    """The model in which each end leads to a fresh start.

    Where going on has a cost, the point of ending is that the costs stop. A start at once would
    take that away, so the run then pauses at the end, at no cost, for long enough that ending pays.
    """
    played = mdp.restarted()
    if played is mdp or mdp.choices.rewards.min() >= 0:
        return played
    endless_cost, pause = _endless_cost(mdp), 1
    if endless_cost == 0:
        return played
    while -_best_gain(played) > _SHARE_OF_ENDLESS_COST * endless_cost:
        if pause > _MAX_PAUSE:
            # No policy is likely to end, so no pause would help.
            return mdp.restarted()
        played, pause = _with_pause(mdp, played.start, pause), 2 * pause
    return played


def _endless_cost(mdp: MDP) -> float:
    """The least cost per step of a policy that never ends; 0 if it has none, or every one ends."""
    model, lowest = mdp.choices, float(mdp.choices.rewards.min())
    at_end = mdp.ends[transforms.choice_states(model)]
    model = model._replace(rewards=np.where(at_end, 2 * lowest, model.rewards))
    gains = reachable_gains(model, mdp.start > 0).gains
    gain = float(gains.gain.max())
    return -gain if 1.5 * lowest < gain < -gains.error else 0.0


def _best_gain(mdp: MDP) -> float:
    return float(reachable_gains(mdp.choices, mdp.start > 0).gains.gain.max())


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
