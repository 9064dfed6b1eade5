"""One agent on one problem, and what its runs score."""

import dataclasses
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core import jit
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError, option
from sortes.core.jit import tree
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import (
    BANDIT,
    CONTEXTUAL_BANDIT,
    Agent,
    Environment,
    Interaction,
    Problem,
    RegretTracker,
)
from sortes.interfaces.mdp import MDPInteraction, MDPProblem
from sortes.study.engine.batching import queued


class Runs(NamedTuple):
    """What some consecutive runs scored, a row for each. An array that does not apply is empty."""

    regret: Floats
    realized_regret: Floats
    visits: Ints
    totals: Floats
    """The rewards of each arm of a bandit."""
    means: Floats
    """The true mean of each arm of a bandit, as the run ends."""
    episodes: Floats
    """How many episodes a Gymnasium environment has begun, by each checkpoint."""

    @classmethod
    def create(cls, runs: int, checkpoints: int, cells: int, arms: int, episodes: int = 0) -> Self:
        curves = np.zeros((runs, checkpoints)), np.zeros((runs, checkpoints))
        totals, means, ends = (np.zeros((runs, width)) for width in (arms, arms, episodes))
        return cls(*curves, np.zeros((runs, cells), np.int64), totals, means, ends)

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
    delay: int = 0

    @property
    def steps(self) -> int:
        return int(self.times[-1])

    @property
    def name(self) -> str:
        return f"{self.agent.name} on {self.env.name}"

    def problem(self) -> Problem:
        with jit.small_kernels_interpreted():
            problem = self.env.problem(self.steps)
        self.agent.check_kind(problem)
        if (self.batch > 1 or self.delay) and problem.kind not in (BANDIT, CONTEXTUAL_BANDIT):
            given = option("delay", self.delay) if self.delay else option("batch", self.batch)
            raise InputError(f"{given} is for bandit problems, not {problem.kind} ones")
        if self.agent.knows_rewards and isinstance(problem, MDPProblem):
            return dataclasses.replace(problem, rewards=self.env.mean_rewards())
        return problem

    def states(self, problem: Problem) -> tuple[Any, Any]:
        """The agent's state and the environment's, as they stand before any run."""
        agent = self.agent.start(problem)
        # An MDP is solved first, for its gaps. Compiling the solver would double a first wait.
        with jit.small_kernels_interpreted() if isinstance(problem, MDPProblem) else nullcontext():
            env = self.env.start(self.steps)
        _check_methods(agent, self.agent.name, problem.agent_methods)
        _check_methods(env, self.env.name, ("reset", "step"))
        return agent, env

    def start(self) -> Interaction:
        """The interaction of two compiled states, before the first step of any run."""
        problem = self.problem()
        agent, env = self.states(problem)
        if is_plain(agent) or is_plain(env):
            raise InputError(f"{self.name}: this needs compiled states, not plain Python ones")
        return self.fastest(problem, agent, env)

    def fastest(self, problem: Problem, agent: Any, env: Any) -> Interaction:
        """Join two compiled states, so that they skip steps where they can."""
        tracker = RegretTracker.create(problem)
        interaction = problem.interaction(agent, env, tracker)
        if self.fast_forward and isinstance(interaction, MDPInteraction):
            from sortes.study.fast_forward.mdp import with_fast_forward

            return with_fast_forward(interaction, self.steps)
        if self.fast_forward and not self.delay and isinstance(interaction, BanditInteraction):
            from sortes.study.fast_forward.dispatch import skipping

            if faster := skipping(interaction, self.steps, self.batch):
                return faster
        return self.stepping(problem, agent, env, tracker)

    def stepping(self, problem: Problem, agent: Any, env: Any, tracker: Any) -> Interaction:
        if self.batch > 1 or self.delay:
            agent = queued(
                agent, dataclasses.replace(problem, steps=self.steps), self.batch, self.delay
            )
        return problem.interaction(agent, env, tracker)


def is_plain(state: Any) -> bool:
    """Whether a state is an ordinary Python object, and not a compiled one."""
    return not jit.is_compiled(type(state))


def _check_methods(state: Any, owner: str, methods: tuple[str, ...]) -> None:
    for method in methods:
        if not callable(getattr(state, method, None)):
            raise InputError(
                f"{owner}.start must return an object with the method {method}; "
                f"it returned a {type(state).__name__}"
            )
    if not is_plain(state):
        tree.check_state(state, type(state).__name__)
