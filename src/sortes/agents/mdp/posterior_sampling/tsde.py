"""Thompson sampling with dynamic episodes (Ouyang, Gagrani, Nayyar and Jain, 2017).

It is `psrl` with another rule for the end of an epoch. Its Bayesian regret is Õ(HS√(AT)) in weakly
communicating MDPs whose bias span is at most H. The paper takes the rewards as known, which is
`known_rewards=true`.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from sortes.agents.mdp.posterior_sampling.psrl import PSRL
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import Commitment
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class TSDEEpochs(NamedTuple):
    """Epoch k ends when t > t_k + T_(k-1), or when N_t(s, a) > 2 N_(t_k)(s, a) for some pair."""

    visits: Floats
    """The array of the transition counts itself."""
    visits_at_start: Floats
    length: Floats
    max_length: Floats
    actions: int

    @classmethod
    def create(cls, counts: TransitionCounts) -> Self:
        at_start = np.zeros(counts.visits.size)
        return cls(counts.visits, at_start, np.ones(1), np.zeros(1), counts.actions)

    def over(self) -> bool:
        return bool(self.length[0] >= self.max_length[0])

    def start(self) -> None:
        for pair in range(self.visits.size):
            self.visits_at_start[pair] = self.visits[pair]
        self.max_length[0], self.length[0] = self.length[0] + 1, 0

    def update(self, state: int, action: int, count: float = 1.0) -> None:
        pair = np.uint64(state * self.actions + action)
        self.length[0] += count
        if self.visits[pair] > 2 * self.visits_at_start[pair]:
            self.max_length[0] = 0

    def commitment(self, state: int, action: int) -> Commitment:
        pair = state * self.actions + action
        visits_left = 2 * self.visits_at_start[pair] - self.visits[pair]
        return action, float(visits_left), float(self.max_length[0] - self.length[0])


@dataclass(frozen=True)
class TSDE(PSRL):
    """Posterior sampling in epochs that grow by one step at most, for continuing MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    def epoch_rule(self, counts: TransitionCounts) -> TSDEEpochs:
        return TSDEEpochs.create(counts)
