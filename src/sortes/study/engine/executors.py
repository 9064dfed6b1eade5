"""Spreading a job's runs over an executor or a Dask cluster."""

import logging
import pickle
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

import sortes
from sortes.core.errors import InputError, short_repr
from sortes.core.registry import run_as_module
from sortes.study.engine.job import Job, Runs
from sortes.study.engine.loop import Worker
from sortes.study.engine.threads import POLL_SECONDS

_log = logging.getLogger(__name__)
_opening = threading.Lock()
_IMPORTABLE = "an executor's workers must be able to import the agent and the environment"


def as_executor(given: Any) -> Any:
    if hasattr(given, "get_executor"):
        return given.get_executor(pure=False)
    if not callable(getattr(given, "submit", None)):
        raise InputError(
            "executor must be a concurrent.futures executor or a Dask client, "
            f"not {short_repr(given)}"
        )
    return given


def play_on_executor(
    executor: futures.Executor,
    job: Job,
    chunks: Sequence[range],
    out: Runs,
    on_chunk: Callable[[range], None],
    on_progress: Callable[[int], None],
) -> list[range]:
    """Fill the rows of `out` that `chunks` name. Returns those lost with a pool that broke."""
    parcel, left, running, steps = _Parcel.of(job), set(chunks), {}, 0
    try:
        for chunk in chunks:
            running[executor.submit(_play_chunk, parcel, chunk)] = chunk
        while running:
            on_progress(steps)
            for future in futures.wait(running, POLL_SECONDS, futures.FIRST_COMPLETED).done:
                chunk = running.pop(future)
                out.put(chunk, future.result())
                on_chunk(chunk)
                left.remove(chunk)
                steps += len(chunk) * job.steps
    except futures.BrokenExecutor:
        _log.warning("The executor lost a worker and stopped; finishing its runs on this machine.")
    finally:
        for future in running:
            future.cancel()
    return [chunk for chunk in chunks if chunk in left]


@dataclass(frozen=True)
class _Parcel:
    """A job, sealed until its task runs: a Dask worker dies of an argument that it cannot open."""

    version: str
    files: list[tuple[str, Path, bytes]]
    """What specs such as mine.py:MyAgent have loaded."""
    job: bytes

    @classmethod
    def of(cls, job: Job) -> Self:
        modules = [sys.modules.get(type(part).__module__) for part in (job.env, job.agent)]
        loaded = (vars(module) for module in modules if hasattr(module, "__source__"))
        files = [(m["__name__"], Path(m["__file__"]), m["__source__"]) for m in loaded]
        try:
            return cls(sortes.__version__, files, pickle.dumps(job))
        except (AttributeError, TypeError, pickle.PicklingError) as error:
            raise InputError(f"{_IMPORTABLE}: {error}") from error

    def open(self) -> Job:
        if self.version != sortes.__version__:
            raise InputError(f"a worker has Sortes {sortes.__version__}, not {self.version}")
        with _opening:
            for file in self.files:
                run_as_module(*file)
        try:
            return cast(Job, pickle.loads(self.job))
        except (AttributeError, ImportError) as error:
            raise InputError(f"{_IMPORTABLE}: {error}") from error


def _play_chunk(parcel: _Parcel, chunk: range) -> Runs:
    job = parcel.open()
    fresh = job.start()
    out = Runs.zeros(len(chunk), job.times.size, fresh.tracker.visits.size)
    Worker(job, fresh).run_steps(chunk.start, out)
    return out
