"""Spreading the runs of a study over this machine's cores."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from sortes.core.jit.ahead import compiling_ahead
from sortes.study.engine.loop import Worker, entry_for
from sortes.study.engine.task import Task

POLL_SECONDS = 0.1


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(tasks: Sequence[Task], cores: int, on_progress: Callable[[], None]) -> None:
    """Do the runs that are left. Plain Python runs on the calling thread, as a debugger needs."""
    compiled = [task for task in tasks if task.chunks and task.fresh is not None]
    pool = _ThreadPool(min(cores, sum(len(task.chunks) for task in compiled)))
    try:
        _compile_and_submit(compiled, pool, cores)
        for task in tasks:
            if task.chunks and task.fresh is None:
                worker = task.worker()
                for chunk in list(task.chunks):
                    worker.run(chunk.start, task.out.rows(chunk), on_progress)
                    task.finish(chunk)
                    pool.collect(wait=False)
        while pool.pending:
            on_progress()
            pool.collect(wait=True)
    finally:
        pool.stop(compiled)


def _compile_and_submit(tasks: list[Task], pool: "_ThreadPool", cores: int) -> None:
    """Each task starts to run while the next one compiles."""
    several = cores > 1 and len(tasks) > 1
    entries = [
        entry_for(task.job, task.fresh) if several and task.fresh else None for task in tasks
    ]
    with compiling_ahead(entries if several else [], cores) as wait_for:
        for task, entry in zip(tasks, entries, strict=True):
            wait_for(entry)
            pool.submit(task)
            pool.collect(wait=False)


class _ThreadPool:
    """Its threads are daemons, so that Ctrl-C need not wait for a long planning step to end."""

    def __init__(self, threads: int) -> None:
        self.pending = 0
        self._threads, self._stopping = threads, threading.Event()
        self._waiting: SimpleQueue[tuple[Task, range] | None] = SimpleQueue()
        self._finished: SimpleQueue[tuple[Task, range] | BaseException] = SimpleQueue()
        for _ in range(threads):
            threading.Thread(target=self._work, daemon=True).start()

    def submit(self, task: Task) -> None:
        # On the calling thread, so that Ctrl-C can stop it.
        task.compile()
        self.pending += len(task.chunks)
        for chunk in list(task.chunks):
            self._waiting.put((task, chunk))

    def collect(self, wait: bool) -> None:
        """Take in the chunks that have finished, and raise any error of theirs."""
        with suppress(Empty):
            while True:
                outcome = self._finished.get(wait, POLL_SECONDS)
                if isinstance(outcome, BaseException):
                    raise outcome
                task, chunk = outcome
                task.finish(chunk)
                self.pending, wait = self.pending - 1, False

    def stop(self, tasks: list[Task]) -> None:
        self._stopping.set()
        for task in tasks:
            for signals in task.signals:
                signals.stop[0] = 1
        for _ in range(self._threads):
            self._waiting.put(None)

    def _work(self) -> None:
        workers: dict[Task, Worker] = {}
        try:
            for task, chunk in iter(self._waiting.get, None):
                if task not in workers and not self._stopping.is_set():
                    workers = {task: task.worker()}
                if self._stopping.is_set():
                    return
                workers[task].run(chunk.start, task.out.rows(chunk), lambda: None)
                self._finished.put((task, chunk))
        except BaseException as error:
            self._finished.put(error)
