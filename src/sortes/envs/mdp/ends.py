"""How a continuing run plays a model whose episodes end."""

import numpy as np

from sortes.envs.mdp.optimal_gaps import reachable_model
from sortes.planning.criteria.average import average_reward
from sortes.planning.model import transforms
from sortes.planning.model.mdp import MDP

# With pauses, the best policy pays at most this share of the cost per step of never ending.
_SHARE_OF_ENDLESS_COST = 0.1
_MAX_PAUSE = 2**20
# Gains are compared to within this share of the largest reward.
_TOLERANCE = 1e-7


def continuing_model(mdp: MDP) -> MDP:
    """The model in which each end leads to a fresh start.

    Where going on has a cost, the point of ending is that the costs stop. A start at once would
    take that away, so the run then pauses at the end, at no cost, for long enough that ending pays.
    """
    played = mdp.restarted()
    if played is mdp or mdp.choices.rewards.min() >= 0:
        return played
    tolerance = _TOLERANCE * float(np.abs(mdp.choices.rewards).max())
    endless_gain, pause = _endless_gain(mdp, tolerance), 1
    if not -np.inf < endless_gain < -tolerance:
        return played
    while _best_gain(played, tolerance) < _SHARE_OF_ENDLESS_COST * endless_gain:
        if pause > _MAX_PAUSE:
            # No policy is likely to end, so no pause would help.
            return mdp.restarted()
        played, pause = _with_pause(mdp, played.start, pause), 2 * pause
    return played


def _endless_gain(mdp: MDP, tolerance: float) -> float:
    """The highest gain of a policy that never ends, or -inf if every policy does."""
    model, lowest = mdp.choices, float(mdp.choices.rewards.min())
    at_end = mdp.ends[transforms.choice_states(model)]
    model = model._replace(rewards=np.where(at_end, 2 * lowest, model.rewards))
    gain = average_reward(reachable_model(model, mdp.start > 0)[0], tolerance).gain.max()
    return float(gain) if gain > 1.5 * lowest else -np.inf


def _best_gain(mdp: MDP, tolerance: float) -> float:
    model, _ = reachable_model(mdp.choices, mdp.start > 0)
    return float(average_reward(model, tolerance).gain.max())


def _with_pause(mdp: MDP, start: np.ndarray, pause: int) -> MDP:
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
