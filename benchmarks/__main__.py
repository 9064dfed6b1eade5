"""Run benchmarks by name: `python -m benchmarks [--data FOLDER] [NAME ...]`.

Each writes its tables to benchmarks/results/.
"""

import argparse
import importlib
import os
from pathlib import Path

# One core for every library, ours and the peers', set before any of them loads.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[!_]*.py"))

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(SUITES)}")
parser.add_argument("--data", type=Path, help="the folder of real data sets, where one is used")
arguments = parser.parse_args()
for name in set(arguments.names) - set(SUITES):
    parser.error(f"no benchmark named {name}")
for name in arguments.names or SUITES:
    suite = importlib.import_module(f"benchmarks.suites.{name}")
    print(f"\n## {name}: {suite.__doc__.splitlines()[0]}\n", flush=True)
    suite.main(arguments.data)
    importlib.import_module("benchmarks.harness").write_results(name, suite.__doc__)
