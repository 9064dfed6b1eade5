"""The stages of an episode, for agents that keep a table for each."""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.agents.mdp.common.limits import check_size
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.capabilities import Indexes
from sortes.interfaces.mdp import MDPProblem

MAX_CELLS = 10**7


@compiled
class EpisodeStep(NamedTuple):
    """Counts the steps of an episode. A continuing problem has one stage, which repeats."""

    current: Ints
    stages: int

    @classmethod
    def create(cls, problem: MDPProblem) -> Self:
        return cls(np.zeros(1, np.int64), problem.horizon or 1)

    def stage(self) -> int:
        return int(self.current[0])

    def advance(self) -> bool:
        """Go to the next stage. Returns whether an episode has ended."""
        ended = self.stage() + 1 == self.stages
        self.current[0] = 0 if ended else self.stage() + 1
        return ended

    def state_dict(self) -> dict[str, Any]:
        return {"current": Indexes(self.current, 0, self.stages - 1)}


def stage_table(problem: MDPProblem, agent: str, fill: float) -> Floats:
    """(stages, states, actions): `fill`, and -inf for actions that are not available."""
    shape = problem.horizon or 1, problem.states, problem.actions
    check_size(agent, shape[0] * shape[1] * shape[2], MAX_CELLS, "stages × states × actions")
    table = np.empty(shape)
    table[:] = np.where(problem.allowed(), fill, -np.inf)
    return table


def steps_left(stages: int) -> Floats:
    """The most that can be earned from each stage on, shaped to add to a `stage_table`."""
    return np.arange(stages, 0.0, -1).reshape(-1, 1, 1)
