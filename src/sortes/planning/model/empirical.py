"""The empirical MDP: the model whose probabilities are the frequencies that were observed."""

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.planning.model.mdp import MDP


def empirical_mdp(
    states: int, state: Ints, action: Ints, next_state: Ints, count: Floats, mean_reward: Floats
) -> MDP:
    """The MDP of a row for each transition that was observed, with its count and mean reward.

    Only the actions that were tried are available. A `next_state` of `states` ends the episode,
    and adds a terminal state of that number. A state in which nothing was tried has only action 0,
    which pays the least reward seen and then moves as an average observed transition does.
    """
    pair = np.unique(state * (action.max() + 1) + action, return_inverse=True)[1]
    outcomes = [(state, action, next_state, count / np.bincount(pair, count)[pair], mean_reward)]
    arrivals = np.bincount(next_state, count, minlength=states)
    if arrivals.size > states:
        outcomes.append(np.broadcast_arrays([states], 0, states, 1.0, 0.0))  # type: ignore[arg-type]
    unexplored = np.setdiff1d(np.arange(states), state)
    if unexplored.size:
        # They all pass through one more state, so that the model stays sparse.
        hub, least = arrivals.size, mean_reward.min()
        arrivals[unexplored] = 0
        if not arrivals.any():
            arrivals = np.bincount(state, count)
        targets = np.flatnonzero(arrivals)
        probs = arrivals[targets] / arrivals.sum()
        outcomes.append(np.broadcast_arrays(unexplored, 0, hub, 1.0, least))  # type: ignore[arg-type]
        outcomes.append(np.broadcast_arrays(hub, 0, targets, probs, least))  # type: ignore[arg-type]
    return MDP.from_outcomes(*map(np.concatenate, zip(*outcomes, strict=True)))
