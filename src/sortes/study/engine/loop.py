"""The one loop that every simulation runs, compiled or interpreted."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from sortes.core import jit
from sortes.core.arrays import Ints
from sortes.core.errors import InputError
from sortes.core.jit import peek, tree
from sortes.interfaces.base import Interaction
from sortes.study.engine.interleaving import slots_for
from sortes.study.engine.job import Job, Runs

_NO_RUNS = Runs.create(1, 1, 1, 1, 1)


class Signals(NamedTuple):
    """How another thread stops a worker, and watches it."""

    stop: Ints
    steps_done: Ints

    @classmethod
    def create(cls) -> "Signals":
        return tree.blank_like(cls(np.zeros(1, np.int64), np.zeros(1, np.int64)))


class Work(NamedTuple):
    slots: Any
    fresh: Any
    times: Ints
    signals: Signals


def run_rows(work: Work, first_run: int, out: Runs) -> None:
    """Fill each row of `out` with a run, starting from the stream `first_run`."""
    slots = work.slots
    row, rows = 0, out.regret.shape[0]
    while row < rows:
        begun, now = slots.begin(work.fresh, first_run + row, rows - row), 0
        for column in range(work.times.size):
            checkpoint = int(work.times[column])
            while now < checkpoint:
                if peek(work.signals.stop):
                    return
                steps = slots.run_steps(checkpoint - now)
                now += steps
                work.signals.steps_done[0] += begun * steps
            slots.record(out, row, column)
        slots.finish(out, row)
        row += begun


class Worker(Protocol):
    """Does runs of one job on one thread."""

    signals: Signals

    def run(self, first_run: int, out: Runs, on_progress: Callable[[], None]) -> None:
        """A worker that holds the GIL calls `on_progress` often, as no other thread need run."""


class CompiledWorker:
    def __init__(self, job: Job, fresh: Interaction) -> None:
        self.signals, self._name = Signals.create(), job.name
        work = Work(slots_for(job.seed, fresh), fresh, job.times, self.signals)
        # An earlier error, which was handled elsewhere, may have left its line.
        jit.take_failed_line()
        try:
            self._run_rows = jit.bind(run_rows, work, 0, _NO_RUNS, nogil=True)
        except jit.CompileError as error:
            raise InputError(f"{self._name} does not compile: {error}") from error

    def run(self, first_run: int, out: Runs, on_progress: Callable[[], None]) -> None:
        try:
            self._run_rows(first_run, out)
        except (InputError, IndexError) as error:
            line = jit.take_failed_line()
            raise InputError(f"{self._name}: {error}" + (f" ({line})" if line else "")) from error


def entry_for(job: Job, fresh: Interaction) -> Any:
    """What a `CompiledWorker` would compile."""
    work = Work(slots_for(job.seed, fresh), fresh, job.times, Signals.create())
    return jit.entry_of(run_rows, work, 0, _NO_RUNS, nogil=True)
