"""Where requests queue for the database. Writes that wait together share one commit."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sortes.core import files
from sortes.core.errors import InputError
from sortes.live.errors import BusyError
from sortes.live.experiment import Experiment
from sortes.live.state.session import Session
from sortes.live.storage.database import LOCK_TIMEOUT, RETRY_PAUSE
from sortes.live.storage.schema import database_at, open_database
from sortes.live.storage.sqlite import SQLite
from sortes.live.storage.store import experiment_names

T = TypeVar("T")
Call = Callable[[Experiment], Any]

# A file that answers within this many seconds is quicker than handing the work to a thread.
_SHORT_WAIT = 1e-3
# A lone client sends nothing that could be read meanwhile, so for it a longer wait is short.
_SHORT_WAIT_ALONE = 20e-3


class GroupCommitQueue:
    """All experiments share one connection, which nobody holds while waiting for a lock."""

    def __init__(self, location: files.PathLike) -> None:
        self.location = location
        self._database = open_database(location)
        # A connection of its own, so that no long call can hold up the health check.
        self._for_names = database_at(location)
        self._sessions: dict[str, Session] = {}
        self._waiting: dict[str, list[tuple[Call, asyncio.Future[Any]]]] = {}
        self._writers: dict[str, asyncio.Task[None]] = {}
        self._slow: set[str] = set()
        self._last_wait, self._last_size = math.inf, 0

    def names(self) -> list[str]:
        return experiment_names(self._for_names)

    def experiment(self, name: str) -> Experiment:
        return Experiment(self._session(name))

    def prepare(self, name: str) -> None:
        """Read and compile now what the first request would otherwise wait for."""
        self.experiment(name).report()
        self._session(name).prepare_model()

    def delete(self, name: str) -> None:
        Experiment.delete(self.location, name)
        with self._database.lock:
            self._sessions.pop(name, None)

    async def read(self, name: str, call: Callable[[Experiment], T]) -> T:
        return await asyncio.to_thread(lambda: call(self.experiment(name)))

    def write(
        self, name: str, call: Callable[[Experiment], T], *, may_be_slow: bool = False
    ) -> "asyncio.Future[T]":
        """The call's result, once it is on disk. One that may be slow stays off the event loop."""
        if may_be_slow:
            self._slow.add(name)
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[T] = loop.create_future()
        self._waiting.setdefault(name, []).append((call, outcome))
        if name not in self._writers:
            self._writers[name] = loop.create_task(self._drain(name))
        return outcome

    def _session(self, name: str) -> Session:
        with self._database.lock:
            if name not in self._sessions:
                self._sessions[name] = Session(self._database, name)
            return self._sessions[name]

    async def _drain(self, name: str) -> None:
        try:
            while name in self._waiting:
                calls, outcomes = zip(*self._waiting.pop(name), strict=True)
                try:
                    results = await self._commit_when_free(name, calls)
                except Exception as error:
                    results = [error] * len(calls)
                for outcome, result in zip(outcomes, results, strict=True):
                    if not outcome.cancelled():
                        failed = isinstance(result, Exception)
                        (outcome.set_exception if failed else outcome.set_result)(result)
        finally:
            del self._writers[name]

    async def _commit_when_free(self, name: str, calls: Sequence[Call]) -> list[Any]:
        deadline, lock = time.monotonic() + LOCK_TIMEOUT, self._database.lock
        is_slow = name in self._slow
        self._slow.discard(name)
        while True:
            try:
                if is_slow or not (
                    self._will_be_quick(len(calls)) and lock.acquire(blocking=False)
                ):
                    return await asyncio.to_thread(self._commit, name, calls, is_slow)
                try:
                    return self._commit(name, calls)
                finally:
                    lock.release()
            except BusyError:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(RETRY_PAUSE)

    def _will_be_quick(self, size: int) -> bool:
        """Whether to commit on the event loop. A server could hang there, so only a file may."""
        alone, self._last_size = size == self._last_size == 1, size
        quick = self._last_wait < (_SHORT_WAIT_ALONE if alone else _SHORT_WAIT)
        return quick and isinstance(self._database, SQLite)

    def _commit(self, name: str, calls: Sequence[Call], is_slow: bool = False) -> list[Any]:
        if is_slow:
            self._session(name).prepare_model()
        self._last_wait, start = math.inf, _time_off_the_processor()
        session = self._session(name)
        experiment, results = Experiment(session), []
        with session.writing(timeout=0):
            for call in calls:
                try:
                    results.append(call(experiment))
                except InputError as refusal:
                    results.append(refusal)
        self._last_wait = _time_off_the_processor() - start
        return results


def _time_off_the_processor() -> float:
    return time.perf_counter() - time.thread_time()
