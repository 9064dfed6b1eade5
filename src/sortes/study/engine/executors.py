"""Spreading the runs of a study over an executor or a Dask cluster."""

import logging
import pickle
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

import sortes
from sortes.core.errors import InputError, short_repr
from sortes.core.registry import run_as_module
from sortes.study.engine.job import Job, Runs
from sortes.study.engine.loop import Signals
from sortes.study.engine.task import Task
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


class _ExecutorLostError(Exception):
    pass


def run_on_executor(executor: Any, tasks: Sequence[Task], on_progress: Callable[[], None]) -> None:
    """Do the runs that are left. If the executor stops, those that it did not finish stay left."""
    jobs = {task: _SerializedJob.create(task.job) for task in tasks if task.chunks}
    running: dict[futures.Future[Runs | Exception], tuple[Task, range]] = {}
    try:
        for task, job in jobs.items():
            task.signals.append(Signals.create())
            for chunk in task.chunks:
                running[_ask(executor.submit, _run_chunk, job, chunk)] = task, chunk
        while running:
            on_progress()
            done = futures.wait(running, POLL_SECONDS, futures.FIRST_COMPLETED).done
            # Those that succeeded come first, so that none is lost with a failure.
            for future in sorted(done, key=lambda f: f.cancelled() or f.exception() is not None):
                (task, chunk), outcome = running.pop(future), _ask(future.result)
                if isinstance(outcome, Exception):
                    raise outcome
                task.out.put(chunk, outcome)
                task.signals[-1].steps_done[0] += len(chunk) * task.job.steps
                task.finish(chunk)
            # A Dask client that has lost its scheduler leaves its futures waiting.
            if getattr(getattr(executor, "_client", None), "status", "running") != "running":
                raise _ExecutorLostError
    except _ExecutorLostError:
        if any(task.chunks for task in tasks):
            _log.warning(
                "The executor lost a worker or its scheduler, and stopped. "
                "Its finished runs are kept, and this machine does the rest."
            )
    finally:
        for future in running:
            future.cancel()


def _ask(request: Callable[..., Any], *args: Any) -> Any:
    """A run's own errors come back as values, so whatever is raised here is the executor's."""
    try:
        return request(*args)
    except Exception as error:
        raise _ExecutorLostError from error


@dataclass(frozen=True)
class _SerializedJob:
    """A job, sealed until its task runs: a Dask worker dies of an argument that it cannot open."""

    version: str
    files: list[tuple[str, Path, bytes]]
    """What specs such as mine.py:MyAgent have loaded."""
    job: bytes

    @classmethod
    def create(cls, job: Job) -> Self:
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


def _run_chunk(job: _SerializedJob, chunk: range) -> Runs | Exception:
    try:
        task = Task(job.open(), len(chunk))
        task.worker().run(chunk.start, task.out, lambda: None)
    except Exception as error:
        if not isinstance(error, InputError):
            error.add_note(f"On a worker:\n{traceback.format_exc()}")
        return error
    return task.out
