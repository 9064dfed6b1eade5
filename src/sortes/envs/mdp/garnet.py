"""Garnet problems: random MDPs (Archibald, McKinnon and Thomas, 1995)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core import checks
from sortes.core.settings import Range
from sortes.envs.mdp.tabular import TabularEnvironment
from sortes.planning.model.mdp import MDP
from sortes.planning.model.spaces import Spaces, check_size
from sortes.planning.model.validation import Outcomes


@dataclass(frozen=True)
class Garnet(TabularEnvironment):
    """A random MDP, fixed by `seed`: a few random successors a pair, and rewards from U[0, 1]."""

    states: Annotated[int, Range(1)] = 20
    actions: Annotated[int, Range(1)] = 4
    successors: int = 3
    seed: Annotated[int, Range(0)] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(
            successors=checks.integer("successors", self.successors, 1, self.states)
        )
        check_size(self.states * self.actions, self.states * self.actions * self.successors)

    def build(self) -> MDP:
        rng = np.random.default_rng(self.seed)
        pairs, successors = self.states * self.actions, self.successors
        next_states = self._next_states(rng, pairs)
        probs = rng.standard_exponential((pairs, successors))
        probs /= probs.sum(axis=1, keepdims=True)
        spaces = Spaces(range(self.states), range(self.actions))
        cells, lengths, rewards = np.arange(pairs), np.full(pairs, successors), rng.random(pairs)
        return MDP.adopting(
            Outcomes(spaces, cells, lengths, next_states.ravel(), probs.ravel(), rewards)
        )

    def _next_states(self, rng: np.random.Generator, pairs: int) -> np.ndarray:
        """A uniformly random set of states for each pair."""
        if 4 * self.successors > self.states:
            everyone = np.tile(np.arange(self.states, dtype=np.uint32), (pairs, 1))
            return np.sort(rng.permuted(everyone, axis=1)[:, : self.successors])
        next_states = rng.integers(self.states, size=(pairs, self.successors), dtype=np.uint32)
        while True:
            next_states.sort()
            repeats = next_states[:, 1:] == next_states[:, :-1]
            if not repeats.any():
                return next_states
            next_states[:, 1:][repeats] = rng.integers(self.states, size=np.count_nonzero(repeats))
