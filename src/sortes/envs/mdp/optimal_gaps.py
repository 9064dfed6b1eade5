"""What regret in an MDP is measured against: each action's gap, and the optimal reward."""

from typing import NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.planning.criteria.average import Gains, average_reward
from sortes.planning.criteria.finite_horizon import finite_horizon
from sortes.planning.model import graph, transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.model.sparse import SparseMDP

# These are shares of the scale of the rewards. Smaller gaps are ties, or rounding would add up over
# a long run.
_TARGET_ERROR, _TIE, _MAX_ERROR = 1e-10, 1e-9, 1e-7
# A reward this many times as large as any that the best policy collects does not set the scale.
_OUTLIER = 100


class ReachableGains(NamedTuple):
    """The solution of the part of a model that a run can reach."""

    reached: Bools
    model: SparseMDP
    gains: Gains
    scale: float


def reachable_gains(whole: SparseMDP, starts: Bools) -> ReachableGains:
    """A large penalty that only forbids an action costs the other rewards no precision."""
    reached = graph.reachable(whole, starts)
    kept, counts = reached[transforms.choice_states(whole)], np.diff(whole.first)[reached]
    model = transforms.select(whole, np.flatnonzero(kept), counts, np.cumsum(reached) - 1)
    sizes = np.abs(model.rewards)
    scale = float(sizes.max()) or 1.0
    while True:
        gains = average_reward(model, _TARGET_ERROR * scale)
        visited = graph.reachable(transforms.markov_chain(model, gains.policy), starts[reached])
        used = float(
            sizes[gains.policy[visited]].max() or sizes.min(where=sizes > 0, initial=scale)
        )
        if _OUTLIER * used > scale:
            return ReachableGains(reached, model, gains, scale)
        scale = used


def continuing_gaps(mdp: MDP) -> tuple[Floats, Floats]:
    """Gaps (1, S, A) and the gain (S,), over the states that a run can reach.

    With one gain there, the expected sum of gaps is the expected regret to within the bias span.
    """
    # A large part that all rewards share would set the scale, and drown their differences.
    rewards = mdp.choices.rewards
    shared = rewards[0] if abs(rewards[0]) > _OUTLIER * np.ptp(rewards) else 0.0
    centred = mdp.choices._replace(rewards=rewards - shared)
    reached, model, gains, scale = reachable_gains(centred, mdp.start > 0)
    gain, bias, error, residual = gains.gain + shared, gains.bias, gains.error, gains.residual
    if np.ptp(gains.gain) > 2 * error + _TIE * scale:
        best, worst = np.flatnonzero(reached)[[gain.argmax(), gain.argmin()]]
        raise InputError(
            f"the optimal gain depends on the state ({mdp.sign * gain.max():.6g} from "
            f"{mdp.state_names[best]!r}, {mdp.sign * gain.min():.6g} from "
            f"{mdp.state_names[worst]!r}), so regret in a continuing run has no meaning; "
            "give a horizon to make it episodic"
        )
    if not max(error, residual) <= _MAX_ERROR * scale:
        raise InputError(
            f"the gaps are certain only to {max(error, residual):.1e}, too loosely for a regret: "
            "some states take too long to reach, or have a huge penalty on every action; "
            "give a horizon to make the run episodic"
        )
    kept = reached[transforms.choice_states(mdp.choices)]
    gaps = np.zeros(kept.size)
    gaps[kept] = transforms.gaps(model, model.rewards + transforms.expected_next(model, bias))
    gaps[gaps < max(_TIE * scale, residual)] = 0.0
    return mdp.tabulate(gaps, 0.0)[np.newaxis], np.full(mdp.states, gain.max())


def episodic_gaps(mdp: MDP, horizon: int) -> tuple[Floats, Floats]:
    """Gaps (H, S, A), and for each first state its optimal value spread over the steps."""
    model = mdp.choices
    values, _, error = finite_horizon(model, 1.0, horizon)
    gaps = np.empty((horizon, mdp.states, mdp.actions))
    for stage in range(horizon):
        q_values = model.rewards + transforms.expected_next(model, values[stage + 1])
        gaps[stage] = mdp.tabulate(transforms.gaps(model, q_values), 0.0)
    gaps[gaps < error] = 0.0
    return gaps, values[0] / horizon
