"""What regret in an MDP is measured against: each action's gap, and the optimal reward."""

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.planning.criteria.average import average_reward
from sortes.planning.criteria.finite_horizon import finite_horizon
from sortes.planning.model import graph, transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.model.sparse import SparseMDP

# As shares of the largest reward. Smaller gaps are ties, or rounding would add up over a long run.
_TARGET_ERROR, _TIE, _MAX_ERROR = 1e-10, 1e-9, 1e-7


def reachable_model(model: SparseMDP, starts: Bools) -> tuple[SparseMDP, Bools]:
    """The part of a model that a run can reach, and which states those are."""
    reached = graph.reachable(model, starts)
    kept, counts = reached[transforms.choice_states(model)], np.diff(model.first)[reached]
    return transforms.select(model, np.flatnonzero(kept), counts, np.cumsum(reached) - 1), reached


def continuing_gaps(mdp: MDP) -> tuple[Floats, Floats]:
    """Gaps (1, S, A) and the gain (S,), over the states that a run can reach.

    With one gain there, the expected sum of gaps is the expected regret to within the bias span.
    """
    model, reached = reachable_model(mdp.choices, mdp.start > 0)
    kept = reached[transforms.choice_states(mdp.choices)]
    scale = float(np.abs(model.rewards).max()) or 1.0
    gain, bias, _, error, residual, _ = average_reward(model, _TARGET_ERROR * scale)
    if np.ptp(gain) > 2 * error + _TIE * scale:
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
            "some states take too long to reach; give a horizon to make the run episodic"
        )
    gaps = np.zeros(kept.size)
    gaps[kept] = transforms.gaps(model, model.rewards + transforms.expected_next(model, bias))
    gaps[gaps < _TIE * scale] = 0.0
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
