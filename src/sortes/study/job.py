"""One agent on one problem, and the compiled loop that plays its runs."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core import jit, states
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import peek, restore
from sortes.core.rng import Rng
from sortes.kinds.bandit import BanditMatch
from sortes.kinds.base import REALIZED_REGRET, REGRET, Agent, Environment, Match, Problem, Tally
from sortes.kinds.mdp import MDPProblem
from sortes.study.shortcuts.choice import with_shortcuts

STOP, STEPS_DONE = 0, 1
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

    def start(self) -> Match:
        """The match as it stands before the first step of any run."""
        problem = self.problem()
        agent, world = self.agent.start(problem), self.env.start(self.steps)
        _check_compiled(agent, self.agent.name, problem.agent_methods)
        _check_compiled(world, self.env.name, ("reset", "step"))
        low, high = problem.reward_range
        visits = np.zeros(math.prod(problem.visits_shape), np.int64)
        match = problem.match(agent, world, Tally(np.zeros(2), visits, float(low), float(high)))
        if isinstance(match, BanditMatch):
            return with_shortcuts(match, self.steps, self.batch, self.fast_forward)
        if self.batch > 1:
            raise InputError(f"batch is for bandit problems, not {problem.kind} ones")
        return match


class Player:
    """Plays runs of one job on one thread. Another thread may watch or stop it."""

    def __init__(self, job: Job, fresh: Match) -> None:
        rng = Rng.from_seed(job.seed)
        self.signals = states.blank_like(np.zeros(2, np.int64))
        own_rng = states.blank_like(rng)
        restore(own_rng, rng)
        self._name = f"{job.agent.name} on {job.env.name}"
        self._args = states.blank_like(fresh), fresh, own_rng, job.times, self.signals
        try:
            self._play = jit.specialize(_play_runs, *self._args, 0, Runs.zeros(1, 1, 1))
        except jit.CompileError as error:
            raise InputError(f"{self._name} does not compile: {error}") from error

    def play(self, first_run: int, out: Runs) -> None:
        try:
            self._play(*self._args, first_run, out)
        except (InputError, IndexError) as error:
            raise InputError(f"{self._name}: {error}") from error


def _play_runs(
    match: Match, fresh: Match, rng: Rng, times: Ints, signals: Ints, first_run: int, out: Runs
) -> None:
    for row in range(out.regret.shape[0]):
        restore(match, fresh)
        rng.start_stream(first_run + row)
        match.world.reset(rng)
        now = 0
        for column in range(times.size):
            while now < times[column]:
                if peek(signals):
                    return
                played = match.play(times[column] - now, rng)
                now += played
                signals[STEPS_DONE] += played
            out.regret[row, column] = match.tally.regrets[REGRET]
            out.realized_regret[row, column] = match.tally.regrets[REALIZED_REGRET]
        for cell in range(out.visits.shape[1]):
            out.visits[row, cell] = match.tally.visits[cell]


def _check_compiled(state: Any, owner: str, methods: tuple[str, ...]) -> None:
    for method in methods:
        if not jit.is_compiled(type(state), method):
            raise InputError(
                f"{owner}.start must return a @sortes.compiled NamedTuple with the method "
                f"{method}; it returned a {type(state).__name__}"
            )
    states.check_state(state, type(state).__name__)
