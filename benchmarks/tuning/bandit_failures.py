"""A hunt for small bandits on which the default `thompson` does worst against the textbook agent.

A random search and then a local one seek the largest ratio of mean regret at 1e6 rounds. The worst
problems are then played 200 more times, on other seeds. A run is stuck if a worse arm gets most of
its second half, and it loses over 10 times the textbook agent's mean regret in that half.
"""

import numpy as np
from scipy import special

import sortes
from benchmarks.harness import show
from benchmarks.tuning.bandit_problems import Mixture, textbook
from sortes import envs

STEPS, SEARCH_RUNS, FINAL_RUNS = 10**6, 12, 200
RANDOM_TRIES, LOCAL_TRIES, FINALISTS = 40, 30, 3
MAX_ARMS, COLUMNS = 4, 4
# A small sure reward against a larger rare one, with and without a known range.
KNOWN_CASES = envs.Revenue([1, 0.2], [0.1, 1], 0, cap=1), envs.Revenue([1, 0.1], [1, 20], 0)


def between(share, low, high):
    return low * (high / low) ** share


def bernoulli(point):
    return envs.Bernoulli(special.expit(12 * point[:, 0] - 7).round(4))


def gaussian(point):
    return envs.Gaussian((point[:, 0] * between(point[0, 1], 0.2, 10)).round(3))


def mixture(known, rarest):
    def make(point):
        means = between(point[:, 0], 0.1, 1)
        steady_share = (2 * point[:, 1] - 0.7).clip(0, 1)
        rates = between(point[:, 2], rarest, 1) * (steady_share < 1)
        amounts = means * (1 - steady_share) / np.maximum(rates, rarest)
        columns = means * steady_share, rates, amounts, (3 * point[:, 3] - 1).clip(0)
        return Mixture(*(tuple(column.round(3).tolist()) for column in columns), known)

    return make


SPACES = {
    "0 or 1": bernoulli,
    "known range": mixture(True, 0.003),
    "Gaussian, unknown range": gaussian,
    "unknown range": mixture(False, 0.03),
}


def play(env, agent, runs, seed):
    """Each run's regret at half time and at the end."""
    options = {"checkpoints": [STEPS // 2], "workers": 1}
    return sortes.simulate(env, agent, STEPS, runs, seed, **options).regret


def gaps(env):
    arms = env.start(1)
    means = np.array([arms.mean(arm) for arm in range(env.problem(1).arms)])
    return means.max() - means


def ratio(env, agent, seed):
    if np.sort(gaps(env))[1] == 0:
        return 0.0
    ours, theirs = play(env, agent, SEARCH_RUNS, seed), play(*textbook(env), SEARCH_RUNS, seed)
    return ours[:, -1].mean() / max(theirs[:, -1].mean(), 1e-12)


def hunt(make, agent, rng):
    """The problems with the largest ratios. A point has a row for each arm, in [0, 1]."""
    found = []
    for seed in range(RANDOM_TRIES + LOCAL_TRIES):
        if seed < RANDOM_TRIES:
            point = rng.random((rng.integers(2, MAX_ARMS + 1), COLUMNS))
        else:
            point = found[rng.integers(FINALISTS)][1]
            point = (point + 0.12 * rng.normal(size=point.shape)).clip(0, 1)
        found.append((ratio(make(point), agent, seed), point))
        found.sort(key=lambda pair: -pair[0])
    return [make(point) for _, point in found[:FINALISTS]]


def confirm(env, agent):
    ours, theirs = play(env, agent, FINAL_RUNS, 1000), play(*textbook(env), FINAL_RUNS, 1000)
    stuck_above = max(np.sort(gaps(env))[1] * STEPS / 4, 10 * theirs[:, -1].mean())
    mean, worst = (float(statistic(ours[:, -1])) for statistic in (np.mean, np.max))
    stuck = (int((np.diff(regret) > stuck_above).sum()) for regret in (ours, theirs))
    return mean / theirs[:, -1].mean(), mean, worst, *stuck, f"`{env.spec()}`"


def rows(agent, seed):
    for env in KNOWN_CASES:
        yield "a known case", *confirm(env, agent)
    for name, make in SPACES.items():
        for env in hunt(make, agent, np.random.default_rng(seed)):
            yield name, *confirm(env, agent)


def main(data, agent="thompson", seed=0):
    columns = "ratio", "mean regret", "worst run", "stuck runs", "the textbook agent's", "problem"
    show(("rewards", *columns), rows(agent, seed))
