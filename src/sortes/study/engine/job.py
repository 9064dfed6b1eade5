"""One agent on one problem, and what its runs score."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core import jit
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import tree
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import Agent, Environment, Interaction, Problem, RegretTracker
from sortes.interfaces.mdp import MDPInteraction, MDPProblem
from sortes.study.fast_forward.dispatch import with_shortcuts
from sortes.study.fast_forward.mdp import with_fast_forward

MAX_RESULT_BYTES = 4 * 2**30


class Runs(NamedTuple):
    """What some consecutive runs scored: one row a run."""

    regret: Floats
    realized_regret: Floats
    visits: Ints

    @classmethod
    def zeros(cls, runs: int, checkpoints: int, cells: int) -> Self:
        shape = runs, checkpoints
        return cls(np.zeros(shape), np.zeros(shape), np.zeros((runs, cells), np.int64))

    def rows(self, runs: range) -> Self:
        return type(self)(*(array[runs.start : runs.stop] for array in self))  # type: ignore[arg-type]

    def put(self, runs: range, scored: Self) -> None:
        for rows, values in zip(self.rows(runs), scored, strict=True):
            rows[...] = values


@dataclass(frozen=True)
class Job:
    """All that decides the outcome of a run, besides its number. It travels to workers."""

    env: Environment
    agent: Agent
    times: Ints
    seed: int
    batch: int = 1
    fast_forward: bool = True

    @property
    def steps(self) -> int:
        return int(self.times[-1])

    def problem(self) -> Problem:
        problem = self.env.problem(self.steps)
        self.agent.check_kind(problem)
        if self.agent.knows_rewards and isinstance(problem, MDPProblem):
            return dataclasses.replace(problem, rewards=self.env.mean_rewards())
        return problem

    def start(self) -> Interaction:
        """The match as it stands before the first step of any run."""
        problem = self.problem()
        agent, env = self.agent.start(problem), self.env.start(self.steps)
        _check_compiled(agent, self.agent.name, problem.agent_methods)
        _check_compiled(env, self.env.name, ("reset", "step"))
        low, high = problem.reward_range
        visits = np.zeros(math.prod(problem.visits_shape), np.int64)
        interaction = problem.interaction(
            agent, env, RegretTracker(np.zeros(2), visits, float(low), float(high))
        )
        if isinstance(interaction, BanditInteraction):
            return with_shortcuts(interaction, self.steps, self.batch, self.fast_forward)
        if self.batch > 1:
            raise InputError(f"batch is for bandit problems, not {problem.kind} ones")
        if self.fast_forward and isinstance(interaction, MDPInteraction):
            return with_fast_forward(interaction, self.steps)
        return interaction


def _check_compiled(state: Any, owner: str, methods: tuple[str, ...]) -> None:
    for method in methods:
        if not jit.is_compiled(type(state), method):
            raise InputError(
                f"{owner}.start must return a @sortes.compiled NamedTuple with the method "
                f"{method}; it returned a {type(state).__name__}"
            )
    tree.check_state(state, type(state).__name__)
