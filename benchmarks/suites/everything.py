"""Every command, function, agent and endpoint at three sizes, with memory and compile time.

The cases are in benchmarks/cases. Two groups of them run at a time, one a core, on Linux.

- A time is that of one call, or of one step where the row says so, with compiled code on disk.
- Growth is the last time over the one before it, for an input ten times larger.
- Memory is the peak resident size during the largest case, in a process started for its series.
- Compile is what the first call takes beyond a later process's first call. Each group starts from
  an empty NUMBA_CACHE_DIR, so a row does not pay again for code that a row above it compiled.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import harness
from benchmarks.cases import GROUPS

CORES = 2
PATIENCE_SECONDS = 400
HEADER = ["case", "varied", "small", "large", "10 × large", "growth", "memory", "compile"]
FIRST_RUN = "run riverswim --agent opsrl --agent ucrl2"
SMALL_RUN = "run bernoulli:means=0.5,0.4,0.3 --agent beta-thompson --steps 1000 --runs 10"
FAILED = "failed"


def main(data):
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as cache:
        with ThreadPoolExecutor(CORES) as pool:
            tables = pool.map(measure_group, GROUPS)
            cold = pool.submit(lambda: [wall_time(line, cache) for line in (FIRST_RUN, SMALL_RUN)])
            for group, rows in zip(GROUPS, tables, strict=True):
                print(f"### {group}\n")
                harness.show(HEADER, rows)
        firsts = dict(zip((FIRST_RUN, SMALL_RUN), cold.result(), strict=True))
        firsts["--help"] = wall_time("--help", cache)
        print("### Starting\n")
        harness.show(
            ["command", "first time, compiling", "later"],
            (
                [f"`sortes {line}`", duration(first), duration(wall_time(line, cache, repeats=3))]
                for line, first in firsts.items()
            ),
        )
    print(f"All of this took {time.perf_counter() - start:.0f} s.")


def wall_time(line, cache, repeats=1):
    words, times = [Path(sys.executable).with_name("sortes"), *line.split()], []
    for _ in range(repeats):
        start = time.perf_counter()
        if subprocess.run(words, env=environment(cache), capture_output=True).returncode:
            return None
        times.append(time.perf_counter() - start)
    return min(times)


def environment(cache):
    return os.environ | {"NUMBA_CACHE_DIR": cache, "POLARS_MAX_THREADS": "1"}


def measure_group(group):
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        for place, series in enumerate(GROUPS[group]):
            cold, warm = (probe(group, place, cache, state) for state in ("cold", "warm"))
            rows += [row(name, series, cold[name], warm[name]) for name in cold | warm]
    return rows


def probe(group, place, cache, state):
    """What a new process finds, by case and then by the place of the size."""
    words = [sys.executable, "-m", "benchmarks.cases.probe", group, str(place), state]
    found, finished = defaultdict(dict), False
    with tempfile.TemporaryFile("w+") as output:
        with contextlib.suppress(subprocess.SubprocessError):
            options = {"env": environment(cache), "cwd": harness.HERE.parent, "stdout": output}
            subprocess.run(words, timeout=PATIENCE_SECONDS, check=True, **options)
            finished = True
        output.seek(0)
        for case in map(json.loads, output):
            found[case["name"]][case["place"]] = case
    if not finished:
        found[f"The rest of {GROUPS[group][place].cases.__name__}"] = {}
    return found


def row(name, series, cold, warm):
    cases = [warm.get(place, {}) for place in range(len(series.sizes))]
    times = [case.get("seconds") for case in cases]
    peak = f"{cases[-1]['peak'] / 1e6:,.0f} MB" if times[-1] else FAILED
    compiling = FAILED
    if "first" in cold.get(0, {}) and "first" in cases[0]:
        later = sum(case.get("compiling", 0) for case in cases)
        compiling = f"{max(cold[0]['first'] - cases[0]['first'] + later, 0):.1f} s"
    if len(times) == 1:
        return name, series.varied, duration(times[0]), "", "", "", peak, compiling
    varied = f"{' / '.join(f'{size:,}' for size in series.sizes)} {series.varied}"
    growth = f"{times[2] / times[1]:.1f}×" if all(times[1:]) else FAILED
    return name, varied, *map(duration, times), growth, peak, compiling


def duration(seconds):
    if seconds is None:
        return FAILED
    for unit, scale in ("ns", 1e9), ("µs", 1e6), ("ms", 1e3):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"
