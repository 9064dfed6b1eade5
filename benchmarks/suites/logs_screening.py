"""How often analyze asks about an unused column, in tests whose arms are equal."""

from collections import Counter

import numpy as np
import polars as pl

import sortes
from benchmarks import harness

TESTS = 400


def main(data):
    kinds = {
        "Users are randomised; 12 harmless columns": ordinary,
        "The split and the base rate differ by region": confounded,
        "Whole shops are randomised": clustered,
    }
    rows = []
    for name, make in kinds.items():
        found = Counter()
        for seed in range(1000, 1000 + TESTS):
            log = make(np.random.default_rng(seed))
            found["blind"] += sortes.analyze(log[["variant", "converted"]]).winner is not None
            try:
                found["winner"] += sortes.analyze(log).winner is not None
            except sortes.InputError:
                found["asked"] += 1
        rows.append([name, *(f"{found[key] / TESTS:.1%}" for key in ("asked", "winner", "blind"))])
    harness.show(["log", "asks", "false winner", "false winner without those columns"], rows)


def ordinary(rng):
    """The split may be uneven or ramped up. One arm fills more carts, but no more are paid for."""
    users, arms = int(10 ** rng.uniform(3, 5)), rng.choice([2, 2, 3, 8])
    split = 0.96 * rng.dirichlet(np.full(arms, rng.choice([1, 50]))) + 0.04 / arms
    day, arm = np.sort(rng.integers(14, size=users)), rng.choice(arms, users, p=split)
    arm[(day < rng.choice([0, 0, 4])) & (rng.random(users) < 0.8)] = 0
    device, lure = rng.integers(3, size=users), 1 + rng.choice([0, 0.1, 0.5]) * (arm == 1)
    cart = rng.random(users) < 0.2 * lure * (1 + 0.3 * device)
    bought = cart & (rng.random(users) < rng.choice([0.03, 0.3]) / lure)
    columns = {
        "user_id": np.arange(users),
        "date": day,
        "weekday": np.array(list("MTWRFSU"))[day % 7],
        "country": np.char.add("c", (rng.zipf(1.5, users) % 40).astype(str)),
        "device": np.array(["phone", "laptop", "tv"])[device],
        "cart": cart,
        "step": np.where(bought, "paid", np.where(cart, "cart", "home")),
        "page": np.char.add("p", arm.astype(str)),
        "picture": 3 * arm + rng.integers(3, size=users),
        "hash_bucket": 25 * arm + rng.integers(25, size=users),
        "zip": rng.integers(9000, size=users),
        "seconds": rng.geometric(0.01, users) + 40 * cart,
    }
    return exported(rng, arm, bought, columns)


def confounded(rng):
    rows, regions = int(10 ** rng.uniform(3.3, 5)), rng.integers(2, 8)
    region, shift = rng.integers(regions, size=rows), rng.choice([0.05, 0.1, 0.2, 0.35])
    arm = rng.random(rows) < 0.5 + rng.uniform(-shift, shift, regions)[region]
    bought = rng.random(rows) < rng.uniform(0.02, 0.15, regions)[region]
    return exported(rng, arm, bought, {"region": np.char.add("r", region.astype(str))})


def clustered(rng):
    rows, shops = int(10 ** rng.uniform(3.3, 5)), int(10 ** rng.uniform(1, 3))
    shop = rng.integers(shops, size=rows)
    bought = rng.random(rows) < rng.beta(4, 36, shops)[shop]
    ids = {"user_id": np.arange(rows)} if rng.random() < 0.5 else {}
    return exported(rng, shop % 2, bought, {"shop": shop, **ids})


def exported(rng, arm, bought, columns):
    """Sorted by one of its columns, as a query or a spreadsheet leaves it."""
    log = pl.DataFrame({"variant": arm, "converted": bought.astype(int), **columns})
    return log.sort(str(rng.choice(["variant", *columns])))
