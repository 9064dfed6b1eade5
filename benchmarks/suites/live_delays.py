"""Regret of a live experiment when rewards come late or only successes are sent."""

import heapq
import random
import statistics
import tempfile
from pathlib import Path
from types import SimpleNamespace

import sortes
from benchmarks import harness

RATES = {"best": 0.3, "second": 0.2, "third": 0.2}
SECONDS, EACH_SECOND, LAG, RUNS = 100, 40, 10, 20
# The seconds until a reward is sent, or None for never.
CLIENTS = {
    "all rewards, at once": lambda rng, best, won: 0,
    "successes only, at once": lambda rng, best, won: 0 if won else None,
    "all rewards, the best arm's late": lambda rng, best, won: LAG * best,
    "successes only, the best arm's late": lambda rng, best, won: LAG * best if won else None,
    "zeros at once, the best arm's successes late": lambda rng, best, won: LAG * (best and won),
    "successes only, at random delays": (
        lambda rng, best, won: rng.expovariate(1 / LAG) if won else None
    ),
}


def regret(path, delay, seed, **settings):
    clock, rng, queue, lost = SimpleNamespace(now=0.0), random.Random(seed), [], 0.0
    settings |= {"seed": seed, "clock": lambda: clock.now}
    with (
        sortes.Experiment.create(path, str(seed), list(RATES), **settings) as experiment,
        experiment.transaction(),
    ):
        for _ in range(SECONDS):
            for decision in experiment.decide_many(EACH_SECOND):
                lost += RATES["best"] - RATES[decision.arm]
                won = rng.random() < RATES[decision.arm]
                if (wait := delay(rng, decision.arm == "best", won)) is not None:
                    heapq.heappush(queue, (clock.now + wait, decision.id, won))
            clock.now += 1
            while queue and queue[0][0] <= clock.now:
                experiment.reward(*heapq.heappop(queue)[1:])
    return lost


def summary(delay, **settings):
    with tempfile.TemporaryDirectory() as folder:
        runs = [regret(Path(folder) / "a.db", delay, seed, **settings) for seed in range(RUNS)]
    return f"{statistics.mean(runs):.0f} ± {statistics.stdev(runs) / RUNS**0.5:.0f}"


def main(data):
    harness.show(
        ["client", "the default", "silence is a zero at once"],
        ([name, summary(delay), summary(delay, window=1e-3)] for name, delay in CLIENTS.items()),
    )
