"""A job that has been started on this machine: how to do its runs, and which of them are left."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from sortes.core.errors import InputError
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import BANDIT, CONTINUING, Interaction, RegretTracker
from sortes.interfaces.mdp import MDPInteraction
from sortes.study.engine.gymnasium import GymnasiumEnvironment, GymnasiumWorker
from sortes.study.engine.job import Job, Runs, is_plain
from sortes.study.engine.loop import CompiledWorker, Signals, Worker

MAX_RESULT_BYTES = 4 * 2**30


class Task:
    """Making one starts the agent and the environment, so a bad one is refused at once."""

    def __init__(self, job: Job, runs: int, label: str = "") -> None:
        self.job, self.label = job, label
        self.problem = job.problem()
        self.fresh: Interaction | None = None
        """The state before each run, where all of it is compiled."""
        self.identity: Any
        """With the seed and the checkpoints, all that decides the runs."""
        self.make_worker: Callable[[], Worker]
        self.knows_regret = True
        self.is_plain = False
        """Whether a state is plain Python, where it could have been compiled."""
        env = job.env
        widths = (
            self._start_gymnasium(env) if isinstance(env, GymnasiumEnvironment) else self._start()
        )
        needed = 8 * runs * (2 * job.times.size + sum(widths) + widths[1])
        if needed > MAX_RESULT_BYTES:
            raise InputError(
                f"the result of {runs:,} runs would take {needed / 2**30:,.1f} GiB, and the limit "
                f"is {MAX_RESULT_BYTES / 2**30:g} GiB; ask for fewer runs or checkpoints"
            )
        self.out = Runs.create(runs, job.times.size, *widths)
        self.chunks: list[range] = []
        """The runs that are left, in the pieces that are handed out."""
        self.keep: Callable[[range, Runs], None] = lambda chunk, out: None
        self.signals: list[Signals] = []
        self._unused: list[Worker] = []

    @property
    def may_skip(self) -> bool:
        steps = isinstance(self.fresh, BanditInteraction | MDPInteraction | None)
        return not steps and self.problem.kind in (BANDIT, CONTINUING)

    def compile(self) -> None:
        self._unused.append(self.make_worker())

    def worker(self) -> Worker:
        try:
            worker = self._unused.pop()
        except IndexError:
            worker = self.make_worker()
        self.signals.append(worker.signals)
        return worker

    def steps_done(self) -> int:
        return sum(int(signals.steps_done[0]) for signals in self.signals)

    def finish(self, chunk: range) -> None:
        self.keep(chunk, self.out)
        self.chunks.remove(chunk)

    def _start(self) -> tuple[int, int, int]:
        job, problem = self.job, self.problem
        agent, env = job.states(problem)
        if is_plain(agent) or is_plain(env):
            from sortes.study.engine.interpreted import InterpretedWorker, knows_regret

            self.is_plain, self.knows_regret = True, knows_regret(problem, env)
            self.identity = agent, env, job.batch, job.delay
            self.make_worker = partial(InterpretedWorker, job, problem, agent, env)
        else:
            self.identity = self.fresh = job.fastest(problem, agent, env)
            self.make_worker = partial(CompiledWorker, job, self.fresh)
        return math.prod(problem.visits_shape), RegretTracker.arms_with_totals(problem), 0

    def _start_gymnasium(self, env: GymnasiumEnvironment) -> tuple[int, int, int]:
        self.knows_regret = False
        self.identity = self.job.agent.start(self.problem), env.env, type(env.env.unwrapped)
        self.make_worker = partial(GymnasiumWorker, self.job, env)
        GymnasiumWorker(self.job, env).learner(0)
        return 0, 0, self.job.times.size
