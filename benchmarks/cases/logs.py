"""Answers from logs, each read from a CSV file."""

import numpy as np
import polars as pl

import sortes
from benchmarks.cases.agents import SEED, garnet
from benchmarks.cases.case import calls, command, series


@series("rows", 1000, 100_000)
def decisions(rows):
    random = np.random.default_rng(SEED)
    arm, age = random.integers(8, size=rows), random.normal(size=rows)
    reward = random.random(rows) < 0.1 + 0.01 * arm + 0.05 * (age > 0)
    log = {"arm": arm, "reward": reward.astype(int), "propensity": 1 / 8, "age": age}
    pl.DataFrame(log).write_csv("log.csv")
    pl.DataFrame(log | {"day": np.arange(rows) * 20 // rows}).write_csv("days.csv")
    for name in "analyze", "evaluate", "replay":
        yield command(name, "log.csv")
    table = {
        "analyze": lambda: sortes.analyze("log.csv"),
        "analyze(period)": lambda: sortes.analyze("days.csv", period="day"),
        "evaluate": lambda: sortes.evaluate("log.csv", "always:3"),
        "evaluate(features)": lambda: sortes.evaluate("log.csv", "always:3", features=["age"]),
        "evaluate(train)": lambda: sortes.evaluate("log.csv", "train:thompson"),
        "replay": lambda: sortes.replay("log.csv"),
    }
    yield from calls("", table)


@series("rows", 1000, 100_000)
def shapes(rows):
    """The same test as returning users, with weights, wide, in two files, and in other formats."""
    random = np.random.default_rng(SEED)
    user = random.integers(rows // 3, size=rows)
    revenue = (random.random(rows) < 0.1) * random.lognormal(3, 1, rows).round(2)
    log = pl.DataFrame({"arm": user % 2, "revenue": revenue})
    log.with_columns(user_id=user).write_csv("users.csv")
    log.with_columns(weight=1.0 + 9 * (revenue == 0)).write_csv("weights.csv")
    log.with_columns(event_id=user, revenue=user % 7).write_csv("copies.csv")
    pl.DataFrame(revenue.reshape(2, -1).T, ["old", "new"]).write_csv("wide.csv")
    for arm in 0, 1:
        log.filter(arm=arm).drop("arm").write_csv(f"{arm}.csv")
    log.write_parquet("log.parquet")
    log.write_ndjson("log.jsonl")
    log.head(rows // 10).write_excel("log.xlsx")
    table = {
        "analyze(users)": lambda: sortes.analyze("users.csv"),
        "analyze(weight)": lambda: sortes.analyze("weights.csv", weight="weight"),
        "analyze(copies)": lambda: sortes.analyze("copies.csv"),
        "analyze(wide)": lambda: sortes.analyze("wide.csv", wide=True),
        "analyze(files)": lambda: sortes.analyze(["0.csv", "1.csv"]),
        "analyze(Parquet)": lambda: sortes.analyze("log.parquet"),
        "analyze(JSON Lines)": lambda: sortes.analyze("log.jsonl"),
        "analyze(workbook of a tenth)": lambda: sortes.analyze("log.xlsx"),
    }
    return calls("", table)


@series("arms", 8, 1000)
def counts(arms):
    random = np.random.default_rng(SEED)
    trials = random.integers(100, 10_000, arms)
    wins = random.binomial(trials, random.uniform(0.02, 0.04, arms))
    table = pl.DataFrame({"arm": np.arange(arms), "trials": trials, "successes": wins})
    table.write_csv("counts.csv")
    table.with_columns(test=pl.col("arm") // 4).write_csv("tests.csv")
    table = {
        "analyze(counts)": lambda: sortes.analyze("counts.csv"),
        "analyze(counts, by)": lambda: sortes.analyze("tests.csv", by="test"),
    }
    return calls("", table)


@series("states", 10, 100)
def transitions(states):
    """About 30 transitions of each pair."""
    mdp, random = garnet(states).mdp, np.random.default_rng(SEED)
    outcomes = mdp.transitions.tocoo()
    seen = random.choice(
        outcomes.nnz, 30 * outcomes.shape[0], p=outcomes.data / outcomes.data.sum()
    )
    state, action = np.divmod(outcomes.row[seen], mdp.rewards.shape[1])
    log = {"state": state, "action": action, "next_state": outcomes.col[seen]}
    pl.DataFrame(log | {"reward": mdp.rewards[state, action]}).write_csv("log.csv")
    yield command("plan", "log.csv")
    yield from calls("", {"plan": lambda: sortes.plan("log.csv")})
