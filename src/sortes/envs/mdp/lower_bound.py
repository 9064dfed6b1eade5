"""The MDP behind the √(DSAT) lower bound of Jaksch, Ortner and Auer (2010, section 6)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.errors import InputError
from sortes.core.settings import Range
from sortes.envs.mdp.tabular import TabularEnvironment
from sortes.planning.model.mdp import MDP
from sortes.planning.model.spaces import check_size


@dataclass(frozen=True)
class LowerBound(TabularEnvironment):
    """Pairs of a poor and a rich state, joined in a tree; one action gets rich a little sooner.

    Pairs switch with probability δ = 4/diameter, and the good action, placed by `seed`, with δ + ε.
    ε is as hard to notice as it can usefully be in a run of `tuned_for` steps.
    """

    states: Annotated[int, Range(2)] = 10
    actions: Annotated[int, Range(3)] = 5
    diameter: Annotated[float, Range(12, 1e8)] = 20.0
    tuned_for: Annotated[int, Range(1)] = 10**5
    seed: Annotated[int, Range(0)] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.states % 2:
            raise InputError(f"states come in pairs, so there cannot be {self.states}")
        check_size(0, 6 * self.states * self.actions)

    @property
    def epsilon(self) -> float:
        delta, rising = 4 / self.diameter, self.states // 2 * ((self.actions - 1) // 2)
        return min(math.sqrt(delta * rising / self.tuned_for) / 5, delta)

    def build(self) -> MDP:
        pairs, rising, delta = self.states // 2, (self.actions - 1) // 2, 4 / self.diameter
        pair, action = np.indices((pairs, self.actions))
        # In a poor state, the first actions try for riches, the next go to each child in the tree,
        # and the one after goes to the parent. The rest, and those with nowhere to go, stay.
        child = pair * rising + action - rising + 1
        goal = np.where(action == 2 * rising, np.maximum(pair - 1, 0) // rising, child)
        goal = np.where((action < rising) | (action > 2 * rising) | (goal >= pairs), pair, goal)
        rise = np.where(action < rising, delta, 0.0)
        rng = np.random.default_rng(self.seed)
        rise[rng.integers(pairs), rng.integers(rising)] += self.epsilon
        fall, poor, rich = np.full_like(rise, delta), 2 * pair, 2 * pair + 1
        state = np.stack([poor, poor, rich, rich])
        next_state = np.stack([rich, 2 * goal, poor, rich])
        prob = np.stack([rise, 1 - rise, fall, 1 - fall])
        return MDP.from_outcomes(state, action, next_state, prob, state % 2)
