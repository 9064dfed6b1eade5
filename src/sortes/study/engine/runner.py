"""Getting all of a job's runs played: from disk, by an executor, or on this machine."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortes.core.arrays import Bools
from sortes.core.files import PathLike
from sortes.interfaces.base import Interaction
from sortes.study.engine.job import Job, Runs
from sortes.study.engine.progress import progress_bar
from sortes.study.engine.threads import play_on_threads

# A chunk of runs is handed out, and kept for resuming, as one piece.
_CHUNKS_PER_WORKER, _CHUNKS_PER_EXECUTOR, _MOST_CHUNKS = 16, 64, 1024
_CHUNK_STEPS = 10**7


@dataclass(frozen=True)
class Runner:
    """Where and how runs are played. None of this changes their outcome."""

    workers: int
    executor: Any
    resume: PathLike | None
    progress: bool

    def run(self, label: str, job: Job, fresh: Interaction, runs: int) -> Runs:
        out = Runs.zeros(runs, job.times.size, fresh.tracker.visits.size)
        done, finished = np.zeros(runs, bool), None
        if self.resume is not None:
            from sortes.study.engine.resume import FinishedRuns

            finished = FinishedRuns(self.resume, job, fresh)
            done = finished.read_into(out)

        def on_chunk(chunk: range) -> None:
            if finished is not None:
                finished.keep(chunk, out)

        chunks = self._chunks(done, job.steps)
        with progress_bar(label, sum(map(len, chunks)) * job.steps, self.progress) as advance:
            if self.executor is not None:
                from sortes.study.engine.executors import play_on_executor

                chunks = play_on_executor(self.executor, job, chunks, out, on_chunk, advance)
            play_on_threads(job, fresh, chunks, out, self.workers, on_chunk, advance)
        return out

    def _chunks(self, done: Bools, steps: int) -> list[range]:
        missing = int(np.sum(~done))
        fewest = (
            _CHUNKS_PER_WORKER * self.workers if self.executor is None else _CHUNKS_PER_EXECUTOR
        )
        count = max(fewest, min(missing * steps // _CHUNK_STEPS, _MOST_CHUNKS))
        size = max(math.ceil(missing / count), 1)
        # A player is quicker with two runs at a time, where that leaves no worker idle.
        size += size % 2 * (self.executor is None and missing >= 8 * self.workers)
        edges = np.flatnonzero(np.diff(done, prepend=True, append=True)).reshape(-1, 2).tolist()
        return [
            range(first, min(first + size, stop))
            for start, stop in edges
            for first in range(start, stop, size)
        ]
