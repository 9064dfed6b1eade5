"""How often the intervals of evaluate and replay hold the truth, and analyze is misled."""

import tempfile
from pathlib import Path

import numpy as np

import sortes
from benchmarks import harness
from sortes import envs
from sortes.logs.common.decisions import FOLDS

REPEATS, PERIOD_TESTS = 400, 4000


def main(data):
    harness.show(
        [
            "log",
            "policy",
            "reliable",
            "IPS",
            "SNIPS",
            "DR",
            "normal IPS",
            "normal SNIPS",
            "DR width",
        ],
        evaluate_rows(),
    )
    header = ["live experiment", "policy", "reliable", "DR's coverage", "width"]
    harness.show(header, live_rows())
    harness.show(["agent", "rows", "replay's coverage"], replay_rows())
    header = ["log", "train: coverage", "trained on all: estimate / truth", "called reliable"]
    harness.show(header, trained_rows())
    header = ["users", "false winners: converted", "total", "ratio", "rows as people"]
    harness.show(header, user_rows())
    harness.show(
        ["base rate", "B over A", "A crowned", "if pooled", "B crowned", "if pooled"], period_rows()
    )


def logged(means, rows, logger, rng, revenue=False, batches=20):
    """A log whose split is fixed, or follows P(best) batch by batch, above a floor."""
    count, trials, wins, parts = len(means), np.zeros(len(means)), np.zeros(len(means)), []
    for _ in range(batches):
        split = logger
        if np.isscalar(logger):
            draws = rng.beta(1 + wins, 1 + trials - wins, (500, count))
            best = np.bincount(draws.argmax(axis=1), minlength=count) / 500
            split = logger + (1 - logger * count) * best
        arms = rng.choice(count, rows // batches, p=split)
        paid = (rng.random(arms.size) < means[arms]).astype(float)
        trials, wins = (
            trials + np.bincount(arms, minlength=count),
            wins + np.bincount(arms, paid, count),
        )
        if revenue:
            paid *= rng.lognormal(-0.5, 1, arms.size)
        parts.append((arms, paid, np.asarray(split)[arms]))
    return dict(
        zip(
            ("arm", "reward", "propensity"),
            map(np.concatenate, zip(*parts, strict=True)),
            strict=True,
        )
    )


def evaluate_rows():
    common, rare = np.array([0.3, 0.4, 0.5]), np.array([0.005, 0.01, 0.02])
    logs = {
        "uniform": (common, 1000, [1 / 3] * 3),
        "uneven, rare clicks": (rare, 5000, [0.05, 0.15, 0.8]),
        "uneven, skewed revenue": (common / 4, 5000, [0.05, 0.15, 0.8], True),
        "Thompson, 5% floor": (common, 2000, 0.05),
        "Thompson, no floor": (common, 2000, 0.0001),
        "Thompson, no floor, rare clicks": (rare, 10_000, 0.0001),
        "Thompson, no floor, equal arms": (np.full(3, 0.3), 2000, 0.0001),
    }
    policies = {
        "uniform": np.full(3, 1 / 3),
        "the worst arm": np.eye(3)[0],
        "the best arm": np.eye(3)[2],
    }
    for name, (means, rows, logger, *revenue) in logs.items():
        rng = np.random.default_rng(1)
        tables = [logged(means, rows, logger, rng, *revenue) for _ in range(REPEATS)]
        for title, weights in policies.items():
            scores = [score(table, weights, weights @ means) for table in tables]
            yield [name, title, *np.mean(scores, axis=0).tolist()]


def score(table, weights, truth):
    """Whether each interval holds the truth, ours and the textbook's."""
    result = sortes.evaluate(table, dict(enumerate(weights)))
    w, rewards = weights[table["arm"]] / table["propensity"], table["reward"]
    ips, snips = (w * rewards).mean(), (w * rewards).sum() / w.sum()
    plain = (
        abs(ips - truth) <= 1.96 * (w * rewards).std() / np.sqrt(w.size),
        abs(snips - truth) <= 1.96 * np.linalg.norm(w * (rewards - snips)) / w.sum(),
    )
    dr = result.estimates["dr"]
    held = (e.low <= truth <= e.high for e in result.estimates.values())
    return [result.reliable, *held, *plain, dr.high - dr.low]


def live_log(means, decisions, seed, folder):
    """The export of an experiment with default settings."""
    rng, log = np.random.default_rng(seed), Path(folder, f"{seed}.csv")
    with sortes.Experiment.create(
        Path(folder, "live.db"), str(seed), len(means), seed=seed
    ) as live:
        with live.transaction():
            for _ in range(20):
                batch = live.decide_many(decisions // 20)
                live.reward_many({made.id: rng.random() < means[made.arm] for made in batch})
        live.export(log)
    return log


def live_rows():
    for means in ([0.1, 0.15, 0.25], [0.05, 0.06, 0.04]):
        with tempfile.TemporaryDirectory() as folder:
            logs = [live_log(means, 2000, seed, folder) for seed in range(REPEATS // 4)]
            for policy, truth in (("uniform", np.mean(means)), ("always:0", means[0])):
                results = [sortes.evaluate(log, policy) for log in logs]
                pairs = ((result.reliable, result.estimates["dr"]) for result in results)
                scores = [[ok, dr.low <= truth <= dr.high, dr.high - dr.low] for ok, dr in pairs]
                yield [str(means), policy, *np.mean(scores, axis=0).tolist()]


def replay_rows():
    means, rng = np.array([0.1, 0.15, 0.2]), np.random.default_rng(2)
    for agent, rows in (("beta-thompson", 600), ("beta-thompson", 6000), ("greedy", 6000)):
        run = sortes.simulate(envs.Bernoulli(means), agent, steps=rows // 3, runs=4000, seed=0)
        truth = means.max() - run.regret[:, -1].mean() / (rows // 3)
        found = [
            sortes.replay(logged(means, rows, [1 / 3] * 3, rng), agent).reward for _ in range(200)
        ]
        yield [agent, rows, float(np.mean([e.low <= truth <= e.high for e in found]))]


def trained_rows():
    """The truth is the mean, over the folds' bandits, of what each would earn."""
    rng = np.random.default_rng(3)
    for name, means in (
        ("30 equal arms", np.full(30, 0.05)),
        ("5 arms", np.linspace(0.04, 0.08, 5)),
    ):
        held, own = [], []
        for _ in range(REPEATS):
            log = logged(means, 6000, np.full(means.size, 1 / means.size), rng, batches=1)
            folds = np.random.default_rng(0).integers(FOLDS, size=6000, dtype=np.int8)
            truth = np.mean(
                [value(trained(log, folds != k, means.size), means) for k in range(FOLDS)]
            )
            dr = sortes.evaluate(log, "train:beta-thompson").estimates["dr"]
            held.append(dr.low <= truth <= dr.high)
            bandit = trained(log, slice(None), means.size)
            result = sortes.evaluate(log, bandit)
            own.append([result.estimates["dr"].value / value(bandit, means), result.reliable])
        yield [name, np.mean(held), *np.mean(own, axis=0).tolist()]


def trained(log, rows, arms):
    bandit = sortes.Bandit(arms, agent="beta-thompson")
    bandit.update_many(log["arm"][rows], log["reward"][rows])
    return bandit


def value(bandit, means):
    return np.array(list(bandit.allocation().values())) @ means


def user_rows():
    """Two equal arms. Users return about 8 times, and differ a lot in how often they buy."""
    rng, tests = np.random.default_rng(5), 1000
    for users in (100, 1000):
        user = np.repeat(np.arange(tests * users), rng.geometric(1 / 8, tests * users))
        bought = rng.random(user.size) < rng.beta(0.5, 9.5, tests * users)[user]
        revenue = bought * rng.lognormal(0, 1, user.size)
        table = {"test": user // users, "user_id": user, "arm": user % 2, "revenue": revenue}
        options = [{"per_unit": metric} for metric in ("converted", "total", "ratio")]
        reports = (sortes.analyze(table, by="test", **own) for own in [*options, {"unit": "none"}])
        yield [users, *(each.winners / tests for each in reports)]


def period_rows():
    """Traffic moves to B, from half to 95%, over five days."""
    rng, shares = np.random.default_rng(4), np.linspace(0.5, 0.95, 5)
    trials = (10_000 * np.column_stack([1 - shares, shares])).round()
    shape = PERIOD_TESTS, 5, 2
    for trend, last in (("steady", 1.0), ("falls 15%", 0.85), ("halves", 0.5)):
        for lift in (1.0, 1.1):
            rates = 0.1 * np.linspace(1, last, 5)[:, None] * [1, lift]
            table = {
                "test": np.arange(PERIOD_TESTS).repeat(10),
                "day": np.tile(np.arange(5).repeat(2), PERIOD_TESTS),
                "arm": ["A", "B"] * 5 * PERIOD_TESTS,
                "trials": np.tile(trials.ravel(), PERIOD_TESTS),
                "successes": rng.binomial(trials.astype(int), rates, shape).ravel(),
            }
            both = [sortes.analyze(table, by="test", pool=pool).values() for pool in (False, True)]
            crowned = (
                np.mean([r.winner == arm for r in reports]) for arm in "AB" for reports in both
            )
            yield [trend, lift, *crowned]
