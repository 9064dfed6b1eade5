"""The main job: run agents on a problem and measure their regret."""

import dataclasses
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

import numpy as np

import sortes
from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.arrays import Ints
from sortes.core.errors import InputError
from sortes.core.files import PathLike
from sortes.envs.registry import as_environment
from sortes.interfaces.base import Agent, Environment, Interaction
from sortes.study.engine.job import MAX_RESULT_BYTES, Job
from sortes.study.engine.runner import Runner
from sortes.study.engine.threads import available_cores
from sortes.study.results.result import Comparison, Result, Setup

MAX_WORKERS, MAX_AGENTS, MAX_CHECKPOINTS = 1024, 10**4, 10**6
LONGEST_TITLE = 70
_ROUND_DIGITS = (1, 1.5, 2, 3, 4, 5, 7)


class _Options(TypedDict, total=False):
    batch: int
    fast_forward: bool
    checkpoints: int | Sequence[int] | None
    workers: int | None
    executor: Any
    resume: PathLike | None
    progress: bool | None
    title: str | None


def simulate(
    env: "Environment | sortes.MDP | str",
    agent: Agent | str,
    steps: int = 10_000,
    runs: int = 100,
    seed: int | None = 0,
    **options: Unpack[_Options],
) -> Result:
    """Run one agent on a problem. The options are those of `compare`."""
    return compare(env, [agent], steps, runs, seed, **options).results()[0]


def compare(
    env: "Environment | sortes.MDP | str",
    agents: Iterable[Agent | str] | Mapping[str, Agent | str],
    steps: int = 10_000,
    runs: int = 100,
    seed: int | None = 0,
    *,
    batch: int = 1,
    fast_forward: bool = True,
    checkpoints: int | Sequence[int] | None = None,
    workers: int | None = None,
    executor: Any = None,
    resume: PathLike | None = None,
    progress: bool | None = None,
    title: str | None = None,
) -> Comparison:
    """Run several agents on a problem. Run i of each has stream i of `seed`.

    Args:
        agents: objects or specs, or a mapping from labels to them.
        seed: None takes a fresh one, which the result records.
        batch: a bandit agent gets its feedback once in this many rounds.
        fast_forward: skip rounds, exactly, where Beta or Gaussian Thompson sampling allows it.
        checkpoints: the steps at which to record regret, or how many evenly spaced ones.
        workers: threads; by default one a core.
        executor: a `concurrent.futures` executor or a Dask client to play the runs instead.
        resume: a folder that keeps finished runs, which a later call does not repeat.
        progress: show a bar; by default, when standard error is a terminal.
        title: what tables and plots call the problem; by default its spec.
    """
    env = as_environment(env)
    times = _times(checks.integer("steps", steps, 1), checkpoints)
    runs = checks.integer("runs", runs, 1)
    seed, batch = checks.seed(seed), checks.integer("batch", batch, 1)
    jobs = {
        label: Job(env, agent, times, seed, batch, checks.flag("fast_forward", fast_forward))
        for label, agent in _labelled(agents).items()
    }
    cores = available_cores() if workers is None else workers
    cores = checks.integer("workers", cores, 1, MAX_WORKERS)
    # Start every agent first, so that a bad one is refused before any has run.
    starts = {label: job.start() for label, job in jobs.items()}
    _check_size(runs, times, next(iter(starts.values())))
    if executor is not None:
        from sortes.study.engine.executors import as_executor

        executor = as_executor(executor)
    progress = bool(sys.stderr and sys.stderr.isatty()) if progress is None else progress
    runner = Runner(cores, executor, resume, checks.flag("progress", progress))

    shared, results = _setup(next(iter(jobs.values())), title), []
    for label, job in jobs.items():
        regret, realized, visits = runner.run(label, job, starts.pop(label), runs)
        visits = visits.reshape(runs, *job.problem().visits_shape)
        setup = dataclasses.replace(shared, agent=job.agent.spec(defaults=True))
        shown = (label == job.agent.spec() and job.agent.display_name()) or label
        results.append(Result(label, setup, times.copy(), regret, realized, visits, shown))
    return Comparison(results)


def _labelled(agents: Any) -> dict[str, Agent]:
    listed = checks.one_or_several("agents", agents, MAX_AGENTS)
    pairs = agents.items() if isinstance(agents, Mapping) else zip(listed, listed, strict=True)
    labelled: dict[str, Agent] = {}
    for name, given in pairs:
        agent = AGENTS.resolve(given, allow_files=True)
        label = name if isinstance(name, str) else agent.spec()
        if label in labelled:
            raise InputError(f"the agent {label} is listed twice")
        labelled[label] = agent
    if not labelled:
        raise InputError("name at least one agent")
    return labelled


def _times(steps: int, checkpoints: Any) -> Ints:
    """By default, enough for a smooth curve on a linear or a logarithmic axis."""
    if checkpoints is None:
        decades = 10.0 ** np.arange(math.ceil(math.log10(steps)))
        times = np.append(np.outer(decades, _ROUND_DIGITS), np.linspace(0, steps, 51)[1:])
    elif checks.is_several(checkpoints):
        listed = checks.listed("checkpoints", checkpoints, MAX_CHECKPOINTS)
        times = np.array([checks.integer("a checkpoint", t, 1, steps) for t in listed])
    else:
        count = checks.integer("checkpoints", checkpoints, 1, MAX_CHECKPOINTS)
        times = np.linspace(0, steps, count + 1)[1:]
    return np.unique(np.append(times, steps).round().clip(1, steps).astype(np.int64))


def _check_size(runs: int, times: Ints, interaction: Interaction) -> None:
    needed = 8 * runs * (2 * times.size + interaction.tracker.visits.size)
    if needed > MAX_RESULT_BYTES:
        raise InputError(
            f"the result of {runs:,} runs would take {needed / 2**30:,.1f} GiB, and the limit is "
            f"{MAX_RESULT_BYTES / 2**30:g} GiB; ask for fewer runs or checkpoints"
        )


def _setup(job: Job, title: str | None) -> Setup:
    spec = job.env.spec()
    short = spec if len(spec) <= LONGEST_TITLE else f"{spec[: LONGEST_TITLE - 3]}..."
    return Setup(
        title=short if title is None else checks.title(title),
        problem=spec,
        agent=job.agent.spec(defaults=True),
        kind=job.env.problem(job.steps).kind,
        seed=job.seed,
        batch=job.batch,
        fast_forward=job.fast_forward,
        sortes_version=sortes.__version__,
        lai_robbins=job.env.lai_robbins(),
    )
