"""`ContextualBandit` with many levels, items or features, and the size of its saved form.

In the first table there are 3 arms and one number. Each level of one category moves each arm's mean
by a Gaussian effect of the given sd, and the noise has an sd of 1. "Without" is the same bandit,
not shown the category. In the second, each item has an id and a price, or there are 5 arms and many
features; it gives the mean of the first 1,000 rounds. Times are CPU times.
"""

import json
import time

import numpy as np

import sortes
from benchmarks import harness

ROUNDS = 30_000


def play(levels, sd, shown):
    random, bandit = np.random.default_rng(0), sortes.ContextualBandit(3, seed=0)
    effects, regret = random.normal(0, sd, (levels, 3)), 0.0
    rounds = random.integers(levels, size=ROUNDS), *random.normal(size=(2, ROUNDS))
    start = time.process_time()
    for level, number, noise in zip(*(column.tolist() for column in rounds), strict=True):
        x = {"number": number, "user": str(level) if shown else "anyone"}
        means, arm = effects[level] + [-0.3 * number, 0, 0.3 * number], bandit.choose(x)
        bandit.update(arm, means[arm] + noise, x)
        regret += means.max() - means[arm]
    return regret, (time.process_time() - start) / ROUNDS * 1e6


def learning():
    play(100, 0, shown=True)
    for levels, sd in ((200, 1), (1000, 1), (3000, 1), (1000, 0.3), (1000, 0), (10**6, 0)):
        regret, microseconds = play(levels, sd, shown=True)
        yield levels, sd, regret, play(levels, sd, shown=False)[0], microseconds


def growing(arms, features):
    random, bandit = np.random.default_rng(0), sortes.ContextualBandit(arms, seed=0)
    qualities, start = random.normal(size=len(arms)), time.process_time()
    for x in random.normal(size=(1000, features)):
        arm = bandit.choose(x)
        bandit.update(arm, qualities[arm] + x[arm % features] + random.normal(), x)
    return len(arms), features, (time.process_time() - start) * 1e3


def sizes():
    growing(range(5), 100)
    for count in (300, 3000):
        yield growing({i: {"id": str(i), "price": i % 97} for i in range(count)}, 1)
    for features in (40, 100, 400):
        yield growing(range(5), features)


def saving(name, arms, rounds, contexts):
    random, bandit = np.random.default_rng(0), sortes.ContextualBandit(arms, seed=0)
    bandit.update_many(np.arange(rounds) % arms, random.random(rounds) < 0.1, contexts)
    start = time.process_time()
    text = json.dumps(bandit.to_dict())
    saved = time.process_time()
    sortes.ContextualBandit.from_dict(json.loads(text))
    return name, arms, rounds, len(text) / 1e6, saved - start, time.process_time() - saved


def main(data):
    header = ["levels", "sd of effects", f"regret in {ROUNDS:,} rounds", "without", "µs per round"]
    harness.show(header, learning())
    harness.show(["arms", "features of the context", "µs per round"], sizes())
    random = np.random.default_rng(1)
    for features in (1, 100):  # Compiling must not count as time.
        saving("", 2, 9, random.normal(size=(9, features)))
    categories = {name: random.integers(1000, size=ROUNDS).astype(str) for name in "abc"}
    cases = (
        ("3 categories of 1,000 levels", 10, ROUNDS, categories),
        ("768 numbers", 70, 500, random.normal(size=(500, 768))),
    )
    header = ["context", "arms", "updates", "saved MB", "seconds to save", "seconds to load"]
    harness.show(header, (saving(*case) for case in cases))
