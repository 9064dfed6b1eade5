"""The CPU time of the default `thompson` with fast-forward, against stepping.

Stepping is timed for at most 1e7 rounds, and extrapolated beyond that.
"""

import time

import sortes
from benchmarks.harness import show

PROBLEMS = {
    "0.5, 0.4, 0.3": "bernoulli:means=0.5,0.4,0.3",
    "0.5 and nine of 0.4": "bernoulli:means=0.5" + ",0.4" * 9,
    "best arms 0.002 apart": "bernoulli:means=0.5,0.498",
    "Gaussian, 0.2 sd apart": "gaussian:means=0,0.2,0.4",
    "two tied best arms": "bernoulli:means=0.5,0.5,0.4",
}


def seconds(env, steps, runs, fast_forward):
    options = {"workers": 1, "checkpoints": 1, "fast_forward": fast_forward}
    sortes.simulate(env, "thompson", 10**5, 2, **options)
    start = time.process_time()
    sortes.simulate(env, "thompson", steps, runs, 0, **options)
    return (time.process_time() - start) / runs


def row(name, env):
    per_step = seconds(env, 10**7, 2, False) / 10**7
    horizons = [10**6] if "tied" in name else [10**6, 10**9, 10**12]
    ratios = [per_step * steps / seconds(env, steps, 20, True) for steps in horizons]
    return name, per_step * 1e9, *ratios, *[""] * (3 - len(ratios))


def main(data):
    header = "arms", "stepping, ns", "ratio at 1e6 rounds", "at 1e9", "at 1e12"
    show(header, (row(name, env) for name, env in PROBLEMS.items()))
