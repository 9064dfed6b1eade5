"""Where requests queue for the database. Those that wait together share one commit."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from sortes.core import files
from sortes.core.errors import InputError
from sortes.live.experiment import Experiment
from sortes.live.storage.schema import open_database
from sortes.live.storage.store import experiment_names

T = TypeVar("T")
Call = Callable[[Experiment], Any]

# A database that answers within this many seconds is quicker than handing the work to a thread.
_SHORT_WAIT = 1e-3
# A lone client sends nothing that could be read meanwhile, so for it a longer wait is short.
_SHORT_WAIT_ALONE = 20e-3


class GroupCommitQueue:
    """All experiments share one connection."""

    def __init__(self, location: files.PathLike) -> None:
        self.location = location
        self.database = open_database(location)
        self._experiments: dict[str, Experiment] = {}
        self._queues: dict[str, list[tuple[Call, asyncio.Future[Any]]]] = defaultdict(list)
        self._writer: asyncio.Task[None] | None = None
        self._last_wait, self._last_size = math.inf, 0

    def names(self) -> list[str]:
        with self.database.lock:
            return experiment_names(self.database)

    def experiment(self, name: str) -> Experiment:
        with self.database.lock:
            if name not in self._experiments:
                self._experiments[name] = Experiment(self.database, name)
            return self._experiments[name]

    async def read(self, name: str, call: Callable[[Experiment], T]) -> T:
        return await asyncio.to_thread(lambda: call(self.experiment(name)))

    def write(self, name: str, call: Callable[[Experiment], T]) -> "asyncio.Future[T]":
        """The call's result, once it is on disk."""
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[T] = loop.create_future()
        self._queues[name].append((call, outcome))
        if self._writer is None or self._writer.done():
            self._writer = loop.create_task(self._drain())
        return outcome

    async def _drain(self) -> None:
        while self._queues:
            name = next(iter(self._queues))
            calls, outcomes = zip(*self._queues.pop(name), strict=True)
            alone, self._last_size = len(calls) == self._last_size == 1, len(calls)
            try:
                if self._last_wait < (_SHORT_WAIT_ALONE if alone else _SHORT_WAIT):
                    results = self._commit(name, calls)
                else:
                    results = await asyncio.to_thread(self._commit, name, calls)
            except Exception as error:
                results = [error] * len(calls)
            for outcome, result in zip(outcomes, results, strict=True):
                if not outcome.cancelled():
                    failed = isinstance(result, Exception)
                    (outcome.set_exception if failed else outcome.set_result)(result)

    def _commit(self, name: str, calls: tuple[Call, ...]) -> list[Any]:
        self._last_wait, start = math.inf, _time_off_the_processor()
        experiment, results = self.experiment(name), []
        with experiment.transaction():
            for call in calls:
                try:
                    results.append(call(experiment))
                except InputError as refusal:
                    results.append(refusal)
        self._last_wait = _time_off_the_processor() - start
        return results


def _time_off_the_processor() -> float:
    return time.perf_counter() - time.thread_time()
