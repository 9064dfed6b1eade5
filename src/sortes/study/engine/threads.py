"""Spreading a job's runs over this machine's cores."""

import os
import threading
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue

from sortes.interfaces.base import Interaction
from sortes.study.engine.job import Job, Runs
from sortes.study.engine.loop import STEPS_DONE, STOP, Worker

POLL_SECONDS = 0.1


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def play_on_threads(
    job: Job,
    fresh: Interaction,
    chunks: Sequence[range],
    out: Runs,
    workers: int,
    on_chunk: Callable[[range], None],
    on_progress: Callable[[int], None],
) -> None:
    """Fill the rows of `out` that `chunks` name. The callbacks run on the calling thread."""
    waiting = list(reversed(chunks))
    finished: SimpleQueue[range | BaseException] = SimpleQueue()

    def work(player: Worker) -> None:
        try:
            while not player.signals[STOP]:
                with taking:
                    if not waiting:
                        return
                    chunk = waiting.pop()
                player.run_steps(chunk.start, out.rows(chunk))
                finished.put(chunk)
        except BaseException as error:
            finished.put(error)

    taking = threading.Lock()
    players = [Worker(job, fresh) for _ in range(min(workers, len(chunks)))]
    try:
        for player in players:
            # Daemons, so that Ctrl-C need not wait for a long planning step to end.
            threading.Thread(target=work, args=(player,), daemon=True).start()
        left = len(chunks)
        while left:
            on_progress(sum(int(player.signals[STEPS_DONE]) for player in players))
            try:
                outcome = finished.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            on_chunk(outcome)
            left -= 1
    finally:
        for player in players:
            player.signals[STOP] = 1
