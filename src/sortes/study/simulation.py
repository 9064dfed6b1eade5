"""The main job: run agents on a problem and measure their regret."""

import dataclasses
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

import sortes
from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.arrays import Ints
from sortes.core.errors import InputError
from sortes.core.files import PathLike
from sortes.core.settings import Settings
from sortes.interfaces.base import Agent, Environment
from sortes.study.engine.gymnasium import as_problem
from sortes.study.engine.job import Job
from sortes.study.engine.runner import Runner
from sortes.study.engine.task import Task
from sortes.study.engine.threads import available_cores
from sortes.study.results.io import MAX_STUDY_BYTES
from sortes.study.results.measurements import Setup
from sortes.study.results.result import Comparison, Result

S = TypeVar("S", bound=Settings)

MAX_WORKERS, MAX_JOBS, MAX_CHECKPOINTS = 1024, 10**4, 10**6
LONGEST_TITLE = 70
_ROUND_DIGITS = (1, 1.5, 2, 3, 4, 5, 7)


class Options(TypedDict, total=False):
    batch: int
    delay: int
    fast_forward: bool
    checkpoints: int | Sequence[int] | None
    workers: int | None
    executor: Any
    resume: PathLike | None
    progress: bool | None


def simulate(
    env: "Environment | sortes.MDP | str",
    agent: Agent | str,
    steps: int = 10_000,
    runs: int = 100,
    seed: int | None = 0,
    *,
    title: str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Run one agent on a problem. The options are those of `compare`."""
    return compare(env, [agent], steps, runs, seed, title=title, **options).results()[0]


def compare(
    env: "Environment | sortes.MDP | str",
    agents: Iterable[Agent | str] | Mapping[str, Agent | str],
    steps: int = 10_000,
    runs: int = 100,
    seed: int | None = 0,
    *,
    title: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Run several agents on a problem. Run i of each has stream i of `seed`.

    Args:
        env: an environment, its spec, a model, or a Gymnasium environment.
        agents: objects or specs, or a mapping from labels to them.
        seed: None takes a fresh one, which the result records.
        title: what tables and plots call the problem; by default its spec.
        batch: a bandit agent gets its feedback once in this many rounds.
        delay: a bandit agent gets each reward this many rounds late.
        fast_forward: skip steps, exactly, where the agent and the problem allow it.
        checkpoints: the steps at which to record regret, or how many evenly spaced ones.
        workers: threads; by default one a core.
        executor: a `concurrent.futures` executor or a Dask client to do the runs instead.
        resume: a folder that keeps finished runs, which a later call does not repeat.
        progress: show a bar; by default, when standard error is a terminal.
    """
    env = as_problem(env)
    problems = {shortened(env.spec()) if title is None else checks.title(title): env}
    return Comparison(run_study(problems, labelled_agents(agents), steps, runs, seed, **options))


def run_study(
    problems: Mapping[str, Environment],
    agents: Mapping[str, Agent],
    steps: int,
    runs: int,
    seed: int | None,
    *,
    batch: int = 1,
    delay: int = 0,
    fast_forward: bool = True,
    checkpoints: int | Sequence[int] | None = None,
    workers: int | None = None,
    executor: Any = None,
    resume: PathLike | None = None,
    progress: bool | None = None,
) -> list[Result]:
    """Every agent on the first problem, then on the second, and so on."""
    times = _times(checks.integer("steps", steps, 1), checkpoints)
    runs, seed = checks.integer("runs", runs, 1), checks.seed(seed)
    batch, delay = checks.integer("batch", batch, 1), checks.integer("delay", delay)
    fast_forward = checks.flag("fast_forward", fast_forward)
    checks.integer("the number of problems times agents", len(problems) * len(agents), 1, MAX_JOBS)
    runner = _runner(workers, executor, resume, progress)
    # Start every agent first, so that a bad one is refused before any has run.
    tasks, needed = {}, 0
    for title, env in problems.items():
        for label, agent in agents.items():
            job = Job(env, agent, times, seed, batch, fast_forward, delay)
            name = label if len(problems) == 1 else f"{label} on {title}"
            tasks[title, label] = task = Task(job, runs, name)
            if (needed := needed + sum(array.nbytes for array in task.out)) > MAX_STUDY_BYTES:
                raise InputError(
                    f"the results would take over {MAX_STUDY_BYTES >> 30} GiB; "
                    "ask for fewer runs or checkpoints"
                )
    runner.run(list(tasks.values()))
    setups = {title: _setup(title, tasks[title, next(iter(agents))]) for title in problems}
    return [_result(label, setups[title], task) for (title, label), task in tasks.items()]


def labelled_agents(agents: Any) -> dict[str, Agent]:
    return labelled("agent", agents, lambda given: AGENTS.resolve(given, allow_files=True))


def labelled(what: str, given: Any, resolve: Callable[[Any], S]) -> dict[str, S]:
    """One thing, several, or a mapping from labels to them. A spec is its own label."""
    listed = checks.one_or_several(f"{what}s", given, MAX_JOBS)
    pairs = given.items() if isinstance(given, Mapping) else zip(listed, listed, strict=True)
    found: dict[str, S] = {}
    for name, item in pairs:
        resolved = resolve(item)
        label = (
            str(name) if isinstance(name, str) or isinstance(given, Mapping) else resolved.spec()
        )
        if label in found:
            raise InputError(
                f"the {what} {shortened(label)} is listed twice; "
                "if they differ, give a mapping from labels to them"
            )
        found[label] = resolved
    if not found:
        raise InputError(f"name at least one {what}")
    return found


def shortened(spec: str) -> str:
    return spec if len(spec) <= LONGEST_TITLE else f"{spec[: LONGEST_TITLE - 3]}..."


def core_count(workers: int | None) -> int:
    cores = available_cores() if workers is None else workers
    return checks.integer("workers", cores, 1, MAX_WORKERS)


def _runner(workers: int | None, executor: Any, resume: Any, progress: bool | None) -> Runner:
    if executor is not None:
        from sortes.study.engine.executors import as_executor

        executor = as_executor(executor)
    progress = bool(sys.stderr and sys.stderr.isatty()) if progress is None else progress
    return Runner(core_count(workers), executor, resume, checks.flag("progress", progress))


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


def _setup(title: str, task: Task) -> Setup:
    job = task.job
    return Setup(
        title=title,
        problem=job.env.spec(),
        agent="",
        kind=task.problem.kind,
        seed=job.seed,
        batch=job.batch,
        fast_forward=job.fast_forward,
        sortes_version=sortes.__version__,
        lai_robbins=job.env.lai_robbins(),
        delay=job.delay,
    )


def _result(label: str, setup: Setup, task: Task) -> Result:
    agent, out = task.job.agent, task.out
    regret, realized = out.regret, out.realized_regret
    if not np.isfinite([regret[:, -1], realized[:, -1]]).all():
        raise InputError(f"{task.job.env.name} gave a mean or a reward that is NaN or infinite")
    extras: dict[str, Any] = {"totals": out.totals, "means": out.means} if out.means.size else {}
    if not task.knows_regret:
        extras |= {"reward": 0.0 - realized, "means": None}
        regret = realized = np.full(regret.shape, np.nan)
    if out.episodes.size:
        extras["episodes"] = out.episodes.astype(np.int64)
    visits = out.visits.reshape(-1, *task.problem.visits_shape) if out.visits.size else out.visits
    setup = dataclasses.replace(setup, agent=agent.spec(defaults=True))
    shown = (label == agent.spec() and agent.display_name()) or label
    return Result(label, setup, task.job.times.copy(), regret, realized, visits, shown, **extras)
