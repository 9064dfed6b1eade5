"""The regret of the default thompson over that of textbook Thompson sampling, on many families.

None of the families was tuned on. Each is played with 2, 5, 20 and 100 arms for 1,000, 10,000 and
100,000 rounds. A ratio is the geometric mean over those sizes; the longest have 10 runs.
"""

import numpy as np
from scipy.stats import gmean

import sortes
from benchmarks.harness import show
from sortes import envs

SEED = 2718
SIZES = [(arms, steps) for arms in (2, 5, 20, 100) for steps in (10**3, 10**4, 10**5)]
SCORES_A_SIZE = 4 * 10**7


def one_best(rng, arms):
    rate = rng.uniform(0.1, 0.8)
    return np.append(np.full(arms - 1, rate), rate + rng.uniform(0.05, 0.15))


def shop(rng, arms, sigma, cap=None):
    rates, amounts = rng.lognormal(np.log(0.05), 0.3, arms), rng.lognormal(np.log(0.05), 0.3, arms)
    return envs.Revenue(rates, amounts, sigma, cap)


def bernoulli(draw_means):
    return lambda rng, arms: envs.Bernoulli(rng.permutation(draw_means(rng, arms)))


UNIT = {
    "rates anywhere": bernoulli(lambda rng, arms: rng.random(arms)),
    "rates near 0": bernoulli(lambda rng, arms: rng.beta(3, 200, arms)),
    "rates near 1/2": bernoulli(lambda rng, arms: rng.uniform(0.4, 0.6, arms)),
    "rates near 1": bernoulli(lambda rng, arms: rng.beta(30, 2, arms)),
    "one best arm": bernoulli(one_best),
    "evenly spaced": bernoulli(lambda rng, arms: np.linspace(0.05, rng.uniform(0.2, 0.9), arms)),
    "a few good arms": bernoulli(lambda rng, arms: rng.beta(0.5, 5, arms)),
    "rewards within [0, 1]": lambda rng, arms: envs.Bounded(rng.random(arms), rng.uniform(1, 10)),
    "revenue capped at 1": lambda rng, arms: shop(rng, arms, 1.0, cap=1),
}
REAL = {
    "Gaussian, wide gaps": lambda rng, arms: envs.Gaussian(rng.normal(0, 1, arms)),
    "Gaussian, narrow gaps": lambda rng, arms: envs.Gaussian(rng.normal(0, 0.2, arms)),
    "revenue": lambda rng, arms: shop(rng, arms, 1.0),
    "revenue, heavy tails": lambda rng, arms: shop(rng, arms, 1.75),
}


def informed(env):
    """Gaussian Thompson sampling that is told the true noise, and a prior on the same scale."""
    if isinstance(env, envs.Gaussian):
        return "gaussian-thompson"
    sd = np.sqrt(np.mean(np.multiply(env.rates, np.square(env.amounts))) * np.exp(env.sigma**2))
    return sortes.agents.GaussianThompson(sd=sd, prior_sd=sd)


def regrets(env, agent, steps, runs, seed, **options):
    options = {"checkpoints": 1, "workers": 1, **options}
    return sortes.simulate(env, agent, steps, runs, seed, **options).regret


def family(name, make, baseline=lambda env: "beta-thompson", batches=None):
    """Each size is played on many instances; the ratios are of mean and of tail regret."""
    rng, means, tails = np.random.default_rng([SEED, *name.encode()]), [], []
    for arms, steps in SIZES:
        runs = max(SCORES_A_SIZE // ((arms + 10) * steps), 10)
        problems = [make(rng, arms) for _ in range(min(runs, 20))]
        options = {"runs": runs // len(problems), "batch": steps // (batches or steps)}
        ours, theirs = (
            np.ravel(
                [
                    regrets(env, pick(env), steps, seed=i, **options)
                    for i, env in enumerate(problems)
                ]
            )
            for pick in (lambda env: "thompson", baseline)
        )
        means.append(ours.mean() / theirs.mean())
        tails.append(np.quantile(ours, 0.99) / np.quantile(theirs, 0.99))
    by_arms = gmean(np.reshape(means, (4, 3)), axis=1)
    return [name, *(round(float(x), 2) for x in (gmean(means), *by_arms, max(means), gmean(tails)))]


def with_total(rows):
    seen = []
    for row in rows:
        seen.append(row[1:])
        yield row
    *means, _, tails = gmean(seen).round(2).tolist()
    yield "all", *means, max(row[-2] for row in seen), tails


def long_runs():
    times = [10**4, 10**6, 10**9]
    for means in ([0.5, 0.45], [0.5, *[0.4] * 9], [0.1, *[0.05, 0.02, 0.01] * 3]):
        for agent in ("thompson", "beta-thompson"):
            regret = regrets(envs.Bernoulli(means), agent, times[-1], 200, SEED, checkpoints=times)
            yield f"{agent}, {len(means)} arms, best {means[0]}", *regret.mean(axis=0), regret.max()


def drifting():
    agents = ["thompson", *(f"thompson:half_life={rounds}" for rounds in (300, 1000, 3000))]
    for env in (envs.Drifting(5, 30_000), envs.Switching([0.6, 0.5, 0.4, 0.3], 10_000)):
        yield env.spec(), *(regrets(env, agent, 10**5, 50, SEED).mean() for agent in agents)


def upworthy(data):
    """Every test at its own rates and traffic, with feedback in 20 batches."""
    import polars as pl

    tests = pl.read_csv(data / "upworthy.csv").partition_by("test_id", maintain_order=True)
    lost = {"thompson": 0.0, "beta-thompson": 0.0}
    for seed, test in enumerate(tests):
        env = envs.Bernoulli(test["clicks"] / test["impressions"])
        batch = max(test["impressions"].sum() // 20, 1)
        for agent in lost:
            lost[agent] += regrets(env, agent, 20 * batch, 1, seed, batch=batch).item()
    return len(tests), *lost.values(), lost["thompson"] / lost["beta-thompson"]


def main(data):
    columns = "ratio", "2 arms", "5", "20", "100", "worst size", "99th percentile"
    rows = (family(name, make) for name, make in UNIT.items())
    show(("over beta-thompson", *columns), with_total(rows))
    rows = (family(name, UNIT[name], batches=20) for name in list(UNIT)[:3])
    show(("the same, in 20 batches", *columns), with_total(rows))
    rows = (family(name, make, informed) for name, make in REAL.items())
    show(("over gaussian-thompson told the noise", *columns), with_total(rows))
    show(("regret at", "1e4 rounds", "1e6", "1e9", "worst of 200 runs"), long_runs())
    show(("dynamic regret", "no forgetting", "half-life 300", "1,000", "3,000"), drifting())
    if data is not None:
        show(
            ("Upworthy tests", "clicks lost: thompson", "beta-thompson", "ratio"), [upworthy(data)]
        )
