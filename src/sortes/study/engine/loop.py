"""The compiled loop that plays a job's runs."""

from typing import NamedTuple

import numpy as np

from sortes.core import jit
from sortes.core.arrays import Ints
from sortes.core.errors import InputError
from sortes.core.jit import peek, tree
from sortes.interfaces.base import Interaction
from sortes.study.engine.interleaving import Seats, seats_for
from sortes.study.engine.job import Job, Runs

STOP, STEPS_DONE = 0, 1


class Worker:
    """Plays runs of one job on one thread. Another thread may watch or stop it."""

    def __init__(self, job: Job, fresh: Interaction) -> None:
        self.signals = tree.blank_like(np.zeros(2, np.int64))
        self._name = f"{job.agent.name} on {job.env.name}"
        self._args = seats_for(job.seed, fresh), fresh, job.times, self.signals
        try:
            self._play = jit.bind(
                _play_runs, _Work(*self._args), 0, Runs.zeros(1, 1, 1), nogil=True
            )
        except jit.CompileError as error:
            raise InputError(f"{self._name} does not compile: {error}") from error

    def run_steps(self, first_run: int, out: Runs) -> None:
        try:
            self._play(first_run, out)
        except (InputError, IndexError) as error:
            line = jit.take_failed_line()
            raise InputError(f"{self._name}: {error}" + (f" ({line})" if line else "")) from error


class _Work(NamedTuple):
    seats: Seats
    fresh: Interaction
    times: Ints
    signals: Ints


def _play_runs(work: _Work, first_run: int, out: Runs) -> None:
    seats, fresh = work.seats, work.fresh
    times, signals = work.times, work.signals
    row, rows = 0, out.regret.shape[0]
    while row < rows:
        begun, now = seats.begin(fresh, first_run + row, rows - row), 0
        for column in range(times.size):
            while now < times[column]:
                if peek(signals):
                    return
                played = seats.run_steps(times[column] - now)
                now += played
                signals[STEPS_DONE] += begun * played
            seats.record(out, row, column)
        row += begun
