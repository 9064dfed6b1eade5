"""Compiling studies without running them."""

from collections.abc import Iterable, Sequence

import numpy as np

from sortes.core.jit.ahead import compiling_ahead
from sortes.interfaces.base import Agent, Environment
from sortes.study.engine.job import Job, is_plain
from sortes.study.engine.loop import entry_for


def compile_studies(
    pairs: Iterable[tuple[Environment, Agent]], lengths: Sequence[int], cores: int
) -> None:
    """Fill the cache for runs of each length, and for solving each problem."""
    entries = []
    for env, agent in pairs:
        for steps in lengths:
            job = Job(env, agent, np.array([steps]), seed=0)
            problem = job.problem()
            states = job.states(problem)
            if not any(map(is_plain, states)):
                entries.append(entry_for(job, job.fastest(problem, *states)))
    with compiling_ahead(entries, cores) as wait_for:
        for entry in dict.fromkeys(entries):
            wait_for(entry)
            entry.call()
