"""Timing, peers in environments of their own, and Markdown tables."""

import json
import subprocess
import sys
import time
from pathlib import Path

from sortes.core.text import cell

HERE = Path(__file__).parent

tables = []
"""The Markdown of each table that `show` has printed."""


def best_time(work, repeats=3):
    """The least wall time of `work()`, in seconds, after one call that compiles and warms up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peer_python(environment):
    """The Python that has requirements/<environment>.txt installed; made on first use."""
    requirements = HERE / "requirements" / f"{environment}.txt"
    folder = HERE / ".peers" / environment
    python, stamp = folder / "bin" / "python", folder / "installed.txt"
    if not stamp.exists() or stamp.read_text() != requirements.read_text():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True)
        stamp.write_text(requirements.read_text())
    return python


def run_peer(environment, script, request=None):
    """Run peers/<script>.py, which reads JSON on its input and prints JSON as its last line."""
    done = subprocess.run(
        [peer_python(environment), HERE / "peers" / f"{script}.py"],
        input=json.dumps(request),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def show(header, rows):
    """Print a table, each row as soon as it is measured."""
    lines = ["| " + " | ".join(header) + " |", "|" + " --- |" * len(header)]
    print(*lines, sep="\n")
    for row in rows:
        lines.append("| " + " | ".join(map(cell, row)) + " |")
        print(lines[-1], flush=True)
    print()
    tables.append("\n".join(lines))


def write_results(name, description):
    """Move the tables that were shown to results/<name>.md, under the suite's description."""
    method = f"Written by `python -m benchmarks {name}`."
    page = "\n\n".join([f"# {name}", description.strip(), method, *tables])
    (HERE / "results" / f"{name}.md").write_text(page + "\n", encoding="utf-8")
    tables.clear()
