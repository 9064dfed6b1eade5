"""`solve` to 1e-6 beside stormpy, QuantEcon, mdpsolver and SciPy value iteration."""

import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import sortes
from benchmarks import harness
from sortes import envs

PROBLEMS = [
    *(envs.Garnet(states, 5, 10) for states in (200, 1000, 20_000)),
    *(envs.RiverSwim(states) for states in (100, 1000, 5000)),
    envs.Grid(20, rooms=4),
    envs.Grid(50, rooms=1),
    envs.Grid(100, rooms=9),
]
# A peer is stopped after this many seconds, and then counts as having taken only that long.
PATIENCE_SECONDS = 1.0


def main(data):
    side_by_side()
    a_million_states()
    if data is not None:
        mdp = sortes.MDP.read(data / "icu_sepsis.npz")
        with np.load(data / "icu_sepsis.npz") as arrays:
            policies = {"clinicians": arrays["expert_policy"], "uniform": "uniform"}
        policies["optimal"] = sortes.solve(mdp, discount=1)
        harness.show(
            ["ICU-Sepsis policy", "chance of survival"],
            (
                [name, sortes.evaluate_policy(mdp, policy, discount=1).from_start]
                for name, policy in policies.items()
            ),
        )


def side_by_side():
    cases = [(problem, discount) for problem in PROBLEMS for discount in (None, 0.99)]
    with tempfile.TemporaryDirectory() as folder:
        requests = [
            {
                "path": save(problem.mdp, Path(folder)),
                "discount": discount,
                "patience": PATIENCE_SECONDS,
            }
            for problem, discount in cases
        ]
        peers = harness.run_peer("planners", "planners", requests)
    rows = [compare(*case, timings) for case, timings in zip(cases, peers, strict=True)]
    harness.show(["model", "discount", "Sortes, ms", *peers[0], "fastest / Sortes"], rows)
    ratios = [row[-1] for row in rows]
    print(f"Geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}.")
    print("A dash: no right answer within a second, or no such criterion.\n")


def compare(problem, discount, timings):
    solution = sortes.solve(problem.mdp, discount=discount)
    ours = min(cpu_time(lambda: sortes.solve(problem.mdp, discount=discount)) for _ in range(7))
    # Storm's tolerance is relative, so answers are judged loosely.
    theirs = [
        min(
            (1e3 * t for t, x in runs if np.isclose(x, solution.from_start, 1e-4, 1e-5)),
            default=None,
        )
        for runs in timings.values()
    ]
    fastest = min(filter(None, theirs), default=1e3 * PATIENCE_SECONDS)
    return [problem.spec(), discount, 1e3 * ours, *theirs, fastest / (1e3 * ours)]


def a_million_states():
    mdp = envs.Garnet(10**6, 5, 10).mdp
    own = sum(array.nbytes for array in mdp.choices)

    def measure(discount):
        # NumPy's and the compiled code's arrays are both traced.
        tracemalloc.start()
        seconds = cpu_time(lambda: sortes.solve(mdp, discount=discount))
        extra = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [discount, seconds, own / 1e6, (own + extra) / own]

    header = ["Garnet of 1e6 states: discount", "seconds", "model, MB", "peak / model"]
    harness.show(header, map(measure, (None, 0.99)))


def save(mdp, folder):
    matrix, path = mdp.transitions, folder / f"{id(mdp)}.npz"
    np.savez(
        path, data=matrix.data, indices=matrix.indices, indptr=matrix.indptr, rewards=mdp.rewards
    )
    return str(path)


def cpu_time(work):
    start = time.thread_time()
    work()
    return time.thread_time() - start
