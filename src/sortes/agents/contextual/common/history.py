"""What a contextual agent notes of its rounds, beside its posteriors."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.contextual import RECENT, ContextualProblem
from sortes.posteriors.gp.bulk import RecentRows
from sortes.posteriors.regression.standardizer import Stored


@compiled
class History(NamedTuple):
    trials: Floats
    rounds: Floats
    recent: Floats
    """The last rounds' rows as they came, in a ring."""
    latest: Floats
    """The row that is about to be learned."""
    shared: bool
    """Whether the arms have rows of their own and one model."""

    @classmethod
    def create(cls, problem: ContextualProblem) -> Self:
        recent, latest = np.zeros((RECENT, problem.features)), np.zeros(problem.features)
        return cls(np.zeros(problem.arms), np.zeros(1), recent, latest, problem.shared)

    def stored(self) -> Stored:
        counts = {"trials": ("a", self.trials), "updates": ("-", self.rounds)}
        return counts | {"recent_contexts": ("-x", self.recent)}

    def recent_rows(self) -> RecentRows:
        return RecentRows.create(self.recent, self.rounds)

    def model(self, arm: int) -> int:
        return 0 if self.shared else arm

    def row(self, context: Floats, arm: int) -> Floats:
        row: Floats = context[arm if self.shared else 0]
        return row

    @compiled(inline=False)
    def record(self, arm: int, row: Floats) -> None:
        slot = self.recent[int(self.rounds[0]) % RECENT]
        for j in range(row.size):
            slot[j] = self.latest[j] = row[j]
        self.trials[arm] += 1
        self.rounds[0] += 1
