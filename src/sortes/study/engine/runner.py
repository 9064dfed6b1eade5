"""Getting all of a study's runs done: from disk, by an executor, or on this machine."""

import functools
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortes.core.arrays import Bools
from sortes.core.files import PathLike
from sortes.study.engine.progress import watching
from sortes.study.engine.task import Task
from sortes.study.engine.threads import run_locally

# A chunk of runs is handed out, and kept for resuming, as one piece.
_CHUNKS_PER_WORKER, _CHUNKS_PER_EXECUTOR, _MAX_CHUNKS = 16, 64, 1024
_CHUNK_STEPS = 10**7


@dataclass(frozen=True)
class Runner:
    """Where and how runs are done. None of this changes their outcome."""

    workers: int
    executor: Any
    resume: PathLike | None
    progress: bool

    def run(self, tasks: Sequence[Task]) -> None:
        """Fill the `out` of each task."""
        for task in tasks:
            done = np.zeros(len(task.out.regret), bool)
            if self.resume is not None:
                from sortes.study.engine.resume import FinishedRuns

                finished = FinishedRuns(self.resume, task)
                done, task.keep = finished.read_into(task.out), finished.keep
            task.chunks = self._chunks(done, task.job.steps)
            if task.is_plain:
                _suggest_compiling()
        with watching(tasks, self.progress) as on_progress:
            if self.executor is not None:
                from sortes.study.engine.executors import run_on_executor

                run_on_executor(self.executor, tasks, on_progress)
            run_locally(tasks, self.workers, on_progress)

    def _chunks(self, done: Bools, steps: int) -> list[range]:
        missing = int(np.sum(~done))
        fewest = (
            _CHUNKS_PER_WORKER * self.workers if self.executor is None else _CHUNKS_PER_EXECUTOR
        )
        count = max(fewest, min(missing * steps // _CHUNK_STEPS, _MAX_CHUNKS))
        size = max(math.ceil(missing / count), 1)
        # A worker is quicker with two runs at a time, where that leaves no other idle.
        size += size % 2 * (self.executor is None and missing >= 8 * self.workers)
        edges = np.flatnonzero(np.diff(done, prepend=True, append=True)).reshape(-1, 2).tolist()
        return [
            range(first, min(first + size, stop))
            for start, stop in edges
            for first in range(start, stop, size)
        ]


@functools.cache
def _suggest_compiling() -> None:
    logging.getLogger(__name__).warning(
        "A plain Python state runs interpreted, on one core. "
        "As a @sortes.compiled NamedTuple it would be much faster."
    )
