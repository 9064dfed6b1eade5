"""Time and memory of analyze, evaluate, replay and plan, and analyze beside pandas."""

import compileall
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import sortes
from benchmarks import harness
from sortes import envs
from sortes.posteriors.prob_best import prob_best
from sortes.posteriors.summaries import BetaPosteriors

ROWS = 10**7
PANDAS = (
    "import pandas, sys; groups = pandas.read_csv(sys.argv[1]).groupby('variant'); "
    "print(groups[sys.argv[2]].agg(['size', 'mean', 'var']))"
)
# A child reports its parent's memory as its own peak, so the parent must be small.
LAUNCH = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], capture_output=True, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def main(data):
    # An installed package has its bytecode, as pandas does here.
    compileall.compile_dir(Path(sortes.__file__).parent, quiet=2)
    with tempfile.TemporaryDirectory() as folder:
        header = [
            "10 million rows",
            "pandas, s",
            "Sortes, s",
            "times as fast",
            "pandas, MB",
            "Sortes, MB",
        ]
        harness.show(header, against_pandas(Path(folder)))
    harness.show(["job", "size", "seconds"], jobs(data))


def events(rows, rng):
    days = pl.Series([f"2026-03-{day:02}" for day in range(1, 15)])
    arms = pl.Series(["control", "blue", "green", "red"])
    return pl.DataFrame(
        {
            "user_id": rng.permutation(rows),
            "date": days.gather(np.arange(rows) * 14 // rows),
            "variant": arms.gather(rng.integers(4, size=rows)),
        }
    )


def against_pandas(folder):
    rng = np.random.default_rng(0)
    rewards = {
        "converted": (rng.random(ROWS) < 0.05).astype(int),
        "revenue": rng.lognormal(3, 1, ROWS).round(2),
    }
    for name, values in rewards.items():
        path = folder / f"{name}.csv"
        events(ROWS, rng).with_columns(pl.Series(name, values)).write_csv(path)
        yield from race(path, name)
    users = rng.integers(ROWS // 3, size=ROWS)
    log = events(ROWS, rng).with_columns(user_id=users, converted=rewards["converted"])
    log.with_columns(variant=pl.format("arm {}", pl.col("user_id") % 4)).write_csv(path)

    def by_pandas():
        each = pd.read_csv(path).groupby(["variant", "user_id"], sort=False)["converted"].max()
        return each.groupby("variant").agg(["size", "mean"])

    theirs, ours = (harness.best_time(job, 1) for job in (by_pandas, lambda: sortes.analyze(path)))
    yield ["converted, 3 rows per user, from Python", theirs, ours, theirs / ours, None, None]


def race(path, name):
    def by_pandas():
        return pd.read_csv(path).groupby("variant")[name].agg(["size", "mean", "var"])

    theirs, ours = (harness.best_time(job, 2) for job in (by_pandas, lambda: sortes.analyze(path)))
    yield [f"{name}, from Python", theirs, ours, theirs / ours, None, None]
    theirs, their_peak = min(process(sys.executable, "-c", PANDAS, path, name) for _ in range(2))
    command = Path(sys.executable).with_name("sortes"), "analyze", path
    ours, our_peak = min(process(*command) for _ in range(2))
    yield [f"{name}, whole command", theirs, ours, theirs / ours, their_peak, our_peak]


def process(*command):
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", LAUNCH, *command])
    return time.perf_counter() - start, int(peak) // 1024


def jobs(data):
    rng = np.random.default_rng(1)

    def timed(job, *args, **options):
        return harness.best_time(lambda: job(*args, **options), 1)

    if data and (upworthy := Path(data) / "upworthy.csv").exists():
        command = Path(sys.executable).with_name("sortes"), "analyze", upworthy, "--by", "test_id"
        yield ["analyze Upworthy, whole command", "4,873 tests", timed(process, *command, "--json")]
    trials = rng.integers(1000, 100_000, 1000)
    counts = {"arm": np.arange(1000), "trials": trials, "successes": rng.binomial(trials, 0.02)}
    yield [
        "P(best)",
        "1,000 arms",
        timed(prob_best, BetaPosteriors.from_counts(trials, counts["successes"])),
    ]
    yield ["analyze counts", "1,000 arms", timed(sortes.analyze, counts)]
    for rows in (10**4, 10**6, 10**7):
        clicks = (rng.random(rows) < 0.05).astype(int)
        log = events(rows, rng).with_columns(reward=clicks, propensity=0.25)
        plain = log.drop("propensity")
        yield ["analyze a data frame", f"{rows:,} rows", timed(sortes.analyze, plain)]
        for job in (sortes.analyze, sortes.evaluate, sortes.replay):
            yield [f"{job.__name__} one with propensities", f"{rows:,} rows", timed(job, log)]
    for states, rows in ((20, 10**4), (500, 10**5), (5000, 10**6)):
        state, action, after, probs, reward = envs.Garnet(states=states).mdp.outcomes()
        seen = rng.choice(probs.size, rows, p=probs / probs.sum())
        columns = {"state": state, "action": action, "next_state": after, "reward": reward}
        log = {name: column[seen] for name, column in columns.items()}
        yield ["plan", f"{states:,} states, {rows:,} rows", timed(sortes.plan, log)]
