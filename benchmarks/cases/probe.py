"""Measures one series in this process: `python -m benchmarks.cases.probe GROUP PLACE cold|warm`.

It prints a line of JSON for each case and size, so a crash loses only what had not yet run.
"""

import contextlib
import gc
import json
import os
import re
import signal
import statistics
import sys
import tempfile
import traceback
from pathlib import Path
from time import perf_counter

from benchmarks.cases import GROUPS
from benchmarks.cases.case import MOST_CALLS

PATIENCE_SECONDS = 120
ENOUGH, LONG = 0.03, 0.3


def probe(series, *, cold):
    """A cold probe only makes the first calls, on the small input."""
    for place, size in enumerate(series.sizes[:1] if cold else series.sizes):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            start = perf_counter()
            for case in series.cases(size):
                found = {"name": case.name, "place": place}
                signal.alarm(PATIENCE_SECONDS)
                try:
                    if place == 0:
                        # With its preparation, which may compile too.
                        case.work()
                        found["first"] = perf_counter() - start
                    if not cold:
                        found |= measure(case)
                except Exception:
                    traceback.print_exc()
                signal.alarm(0)
                yield found
                start = perf_counter()


def measure(case):
    if case.status.is_relative_to("/proc"):
        gc.collect()
        case.status.with_name("clear_refs").write_text("5")  # Forgets the peak so far.
    compiled, compiling = cache_size(), 0.0
    seconds = once(case.work)
    if cache_size() > compiled:
        # A larger input took a path that the small one had not.
        again = once(case.work)
        compiling, seconds = seconds - again, again
    if seconds < LONG:
        times, compiled = [], cache_size()
        while len(times) < 3 or (len(times) < MOST_CALLS - 3 and sum(times) < ENOUGH):
            times.append(once(case.work))
        seconds = statistics.median(times)
        if cache_size() > compiled:
            # P(best) compiles only once it has been asked for a few times.
            compiling += max(times) - seconds
    peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", case.status.read_text())[1])
    return {"seconds": seconds / case.steps, "compiling": compiling, "peak": peak}


def once(work):
    start = perf_counter()
    work()
    return perf_counter() - start


def cache_size():
    return sum(1 for _ in Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc"))


def give_up(*_):
    raise TimeoutError(f"no answer in {PATIENCE_SECONDS} s")


if __name__ == "__main__":
    group, place, cache = sys.argv[1:]
    signal.signal(signal.SIGALRM, give_up)
    for found in probe(GROUPS[group][int(place)], cold=cache == "cold"):
        print(json.dumps(found), flush=True)
