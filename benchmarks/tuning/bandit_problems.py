"""Random bandits to tune the default `thompson` on, and the textbook agent for each.

The families of the `bandit_regret` suite are other ones, and are not tuned on.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

import sortes
from sortes import agents, envs


@sortes.compiled
class DiscreteArms(NamedTuple):
    """Each arm pays one of a few values. Fast-forward can sum any number of its rewards."""

    values: np.ndarray
    probabilities: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    depths: np.ndarray
    best: float

    def reset(self, rng):
        pass

    def mean(self, arm):
        return self.means[arm]

    def best_mean(self):
        return self.best

    def step(self, arm, rng):
        atom, point = 0, rng.uniform() - self.probabilities[arm, 0]
        while point > 0 and atom + 1 < self.values.shape[1]:
            atom += 1
            point -= self.probabilities[arm, atom]
        return self.values[arm, atom]

    def reward_sums(self, arm, trials, rng):
        left, mass, excess, squares = trials, 1.0, 0.0, 0.0
        for atom in range(self.values.shape[1]):
            p = self.probabilities[arm, atom]
            count = rng.binomial(left, p / mass) if p < mass * (1 - 1e-12) else left
            deviation = self.values[arm, atom] - self.means[arm]
            excess, squares = excess + count * deviation, squares + count * deviation**2
            left, mass = left - count, mass - p
            if left == 0:
                break
        return trials * self.means[arm] + excess, max(squares - excess**2 / trials, 0.0)

    def reward_total(self, arm, trials, rng):
        return self.reward_sums(arm, trials, rng)[0]

    def reward_spread(self, arm):
        return self.variances[arm], self.depths[arm]


# Quantiles of a normal distribution, the likeliest first, out to a tail of 1 in 1,000.
_EDGES = np.array([-np.inf, -1.0, 0.0, 1.0, 1.8, 2.5, 3.1, np.inf])
_WEIGHTS = np.diff(special.ndtr(_EDGES))


@dataclass(frozen=True)
class Mixture(sortes.Environment):
    """An arm pays its base, and at its rate adds a lognormal amount, in seven steps.

    That covers steady (rate 0), rare, skewed and heavy-tailed rewards. They are scaled so that the
    largest is 1. With `known`, the agent is told that they lie in [0, 1].
    """

    bases: tuple[float, ...]
    rates: tuple[float, ...]
    amounts: tuple[float, ...]
    sigmas: tuple[float, ...]
    known: bool

    def problem(self, steps):
        reward_range = (0.0, 1.0) if self.known else (-math.inf, math.inf)
        return sortes.BanditProblem(arms=len(self.bases), reward_range=reward_range, steps=steps)

    def start(self, steps):
        base, rate, amount, sigma = (
            np.array(column, float)[:, None]
            for column in (self.bases, self.rates, self.amounts, self.sigmas)
        )
        steps_of_amount = amount * np.diff(special.ndtr(_EDGES - sigma)) / _WEIGHTS
        values = np.hstack([base, base + steps_of_amount * (rate > 0)])
        values /= max(values.max(), 1e-300)
        probabilities = np.hstack([1 - rate, rate * _WEIGHTS])
        means = (values * probabilities).sum(axis=1)
        variances = ((values - means[:, None]) ** 2 * probabilities).sum(axis=1)
        return DiscreteArms(
            values, probabilities, means, variances, means - values[:, 0], float(means.max())
        )


def textbook(env):
    """The textbook agent for a problem, and a problem on which it has the same regret.

    With a known range it is `beta-thompson`, which sees only Bernoulli trials of the same means.
    Otherwise it is `gaussian-thompson`, told the noise of the noisiest arm, with a wide prior.
    """
    state = env.start(1)
    if isinstance(env, envs.Gaussian):
        return env, agents.GaussianThompson(env.sd, 0, max(env.sd, np.abs(env.means).max()))
    means = [state.mean(arm) for arm in range(env.problem(1).arms)]
    if env.problem(1).reward_range == (0, 1):
        return envs.Bernoulli(np.clip(means, 0, 1)), "beta-thompson"
    if isinstance(env, envs.Revenue):
        sd = math.sqrt(max(np.multiply(env.rates, np.square(env.amounts))) * math.exp(env.sigma**2))
    else:
        sd = math.sqrt(max(state.variances.max(), np.ptp(means) ** 2, 1e-12))
    return env, agents.GaussianThompson(sd, 0, max(sd, max(means)))


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(math.log(low), math.log(high), size))


def _means(rng, arms):
    """Log odds around any level, with a bell-shaped, flat or long-tailed spread."""
    shapes = rng.normal(size=arms), rng.uniform(-2, 2, arms), rng.laplace(size=arms) ** 3 / 8
    odds = rng.uniform(-4.5, 2.5) + log_uniform(rng, 0.15, 1.5) * shapes[rng.integers(3)]
    return special.expit(odds)


def clicks(rng, arms):
    return envs.Bernoulli(_means(rng, arms))


def scores(rng, arms):
    return envs.Bounded(_means(rng, arms), log_uniform(rng, 0.5, 30))


def measurements(rng, arms):
    return envs.Gaussian(rng.laplace(size=arms) * log_uniform(rng, 0.1, 2))


def sales(rng, arms):
    rates = (log_uniform(rng, 0.02, 0.5) * rng.lognormal(0, 0.5, arms)).clip(0, 1)
    return envs.Revenue(rates, rng.lognormal(0, 0.5, arms), rng.uniform(0, 1.8))


def mixture(rng, arms, known):
    """Arms of unlike kinds whose means are close enough to matter."""
    means = rng.lognormal(0, log_uniform(rng, 0.2, 1), arms)
    steady_share = rng.choice([0, 0, 0.5, 1], arms)
    rates = log_uniform(rng, 0.03, 1, arms) * (steady_share < 1)
    amounts = means * (1 - steady_share) / np.maximum(rates, 1e-9)
    sigmas = rng.choice([0, 0.5, 1, 2], arms)
    columns = means * steady_share, rates, amounts, sigmas
    return Mixture(*(tuple(column.round(4).tolist()) for column in columns), known)


class Family(NamedTuple):
    make: object
    weight: float
    max_arms: int = 100
    steps: tuple[int, int] = (500, 50_000)
    batches: int | None = None


LONG = 10**6, 10**6
FAMILIES = {
    "clicks": Family(clicks, 5),
    "clicks in batches": Family(clicks, 1, batches=20),
    "scores in [0, 1]": Family(scores, 1, steps=(500, 20_000)),
    "Gaussian": Family(measurements, 1),
    "sales": Family(sales, 1),
    "clicks, long": Family(clicks, 1, 10, LONG),
    "Gaussian, long": Family(measurements, 1, 10, LONG),
    "mixed, known range, long": Family(lambda rng, arms: mixture(rng, arms, True), 1, 4, LONG),
    "mixed, unknown range, long": Family(lambda rng, arms: mixture(rng, arms, False), 1, 4, LONG),
}


class Task(NamedTuple):
    env: sortes.Environment
    steps: int
    runs: int
    batch: int

    def regrets(self, agent, seed, env=None, runs=None):
        options = {"checkpoints": 1, "workers": 1, "batch": self.batch}
        env, runs = env or self.env, runs or self.runs
        return sortes.simulate(env, agent, self.steps, runs, seed, **options).regret[:, -1]

    def textbook_regret(self, seed):
        env, agent = textbook(self.env)
        return self.regrets(agent, seed, env, 4 * self.runs).mean()


def tasks(family, count, rng):
    """Each task gets about the same time."""
    for _ in range(count):
        arms = int(log_uniform(rng, 2, family.max_arms + 1))
        steps = max(round(log_uniform(rng, *family.steps)), 10 * arms)
        runs = 4 if steps >= LONG[0] else 2 * math.ceil(1.5e6 / (steps * (arms + 20)))
        yield Task(family.make(rng, arms), steps, runs, max(steps // (family.batches or steps), 1))
