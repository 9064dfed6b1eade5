"""The wait for a first result, from an empty compile cache, and for a second.

Each row is a new process. Where SORTES_BASELINE names the `src` folder of another release, that is
timed too. The CPU seconds include those of the processes that compile side by side.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

from benchmarks import harness

COMMAND = "from sortes.cli.main import main; main()"
CONTEXTUAL = (
    "import sortes; b = sortes.ContextualBandit(3, seed=0); "
    "b.update(b.choose({'x': 1.0}), 1, {'x': 1.0})"
)
JOBS = {
    f"`sortes {line}`": [COMMAND, *line.split()]
    for line in (
        "run riverswim --agent opsrl --agent ucrl2",
        "run logistic --agent thompson --steps 1000 --runs 10",
        "run bernoulli:means=0.5,0.4,0.3 --agent beta-thompson --steps 1000 --runs 10",
    )
} | {"`ContextualBandit`: one `choose` and one `update`": [CONTEXTUAL]}


def seconds(job, environment):
    """The wall time and the CPU time."""

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, cpu = time.perf_counter(), used()
    subprocess.run([sys.executable, "-c", *job], env=environment, check=True, capture_output=True)
    return time.perf_counter() - wall, used() - cpu


def measure(job, source=None):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        environment |= {"PYTHONPATH": source} if source else {}
        environment.pop("NUMBA_CACHE_LOCATOR_CLASSES", None)
        return *seconds(job, environment), seconds(job, environment)[0]


def row(name, job, baseline):
    ours = measure(job)
    if baseline is None:
        return name, *ours
    theirs = measure(job, baseline)
    return name, *ours, *theirs, ours[0] / theirs[0], ours[1] / theirs[1]


def main(data):
    baseline, header = os.environ.get("SORTES_BASELINE"), ["first, s", "first, CPU s", "second, s"]
    if baseline is not None:
        header += [f"baseline: {name}" for name in header]
        header += ["first, as a share of the baseline's", "the same in CPU time"]
    harness.show(["job", *header], (row(name, job, baseline) for name, job in JOBS.items()))
