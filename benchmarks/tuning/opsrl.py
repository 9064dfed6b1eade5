"""Tune the default opsrl: `python -m benchmarks.tuning.opsrl`.

In each round, every run multiplies or divides each hyperparameter by a fixed factor, at random. A
regression of the regrets on those signs gives the gradient of the geometric mean, over problems, of
the mean regret. Hyperparameters are run-time values, so nothing is compiled again.
"""

import functools
from collections import defaultdict

import numpy as np

import sortes
from benchmarks.tuning.mdp_problems import FAMILIES, instance
from sortes.agents.mdp.default.hyperparameters import Hyperparameters

NAMES = Hyperparameters._fields
# The log of the factor by which each is changed. The others change by 0.7.
PROBES = {"spread": 0.2, "randomness": 0.5, "tail": 0.3}
# Slow recoveries are too rare to show in a round. Below these values they begin to set the mean.
FLOORS = {
    "spread": 0.95,
    "randomness": 0.7,
    "tail": 0.2,
    "draws_per_visit": 0.03,
    "exception_count": 2.3,
    "door_odds": 3.6,
    "headroom": 1.4,
}
# The weights of a short, a medium and a long run.
WEIGHTS = 0.3, 0.3, 0.4
ROUNDS, RUNS, STEP_SIZE = 4, 1000, 12.0

problem = functools.cache(instance)


def draw_task(rng):
    """The key of a problem, the checkpoints and the number of runs."""
    family = rng.choice(list(FAMILIES))
    if family == "gamble":
        return (family, rng.integers(12), 24), [2000, 20_000, 500_000], 3
    if rng.random() < 0.06:
        return (family, 0, 120), [5000, 20_000, 100_000], 1
    number = rng.integers(8)
    return (family, number, 24 if number % 2 else 12), [2000, 20_000, 10**6], 1


def regrets(env, tuned, checkpoints, runs, seed):
    """A row for each run. A few steps' worth is added, so that tiny regrets count as equal."""
    agent = sortes.agents.OPSRL(**tuned._asdict())
    options = {"checkpoints": checkpoints, "workers": 1, "progress": False}
    result = sortes.simulate(env, agent, checkpoints[-1], runs, seed, **options)
    return result.regret[:, -len(checkpoints) :] + 2 * np.ptp(env.played.rewards)


def gradient(tuned, runs, rng):
    """(hyperparameters, checkpoints): the change in log regret for one probe upwards."""
    probes, by_problem = np.array([PROBES.get(name, 0.7) for name in NAMES]), defaultdict(list)
    for _ in range(runs):
        key, checkpoints, repeats = draw_task(rng)
        signs = rng.choice([-1.0, 1.0], len(NAMES))
        changed = Hyperparameters(*(np.array(tuned) * np.exp(signs * probes)))
        changed = changed._replace(randomness=min(changed.randomness, 1.0))
        lost = regrets(problem(*key), changed, checkpoints, repeats, int(rng.integers(2**31)))
        by_problem[key].append(np.concatenate([signs, lost.mean(axis=0)]))
    rows = []
    for table in map(np.array, by_problem.values()):
        table[:, len(NAMES) :] /= table[:, len(NAMES) :].mean(axis=0)
        rows.append(table - table.mean(axis=0))
    signs, losses = np.split(np.concatenate(rows), [len(NAMES)], axis=1)
    return np.linalg.lstsq(signs, losses)[0]


def tune(tuned, rounds, runs, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(rounds):
        slopes = gradient(tuned, runs, rng)
        for name, value, slope in zip(NAMES, tuned, slopes, strict=True):
            step = np.clip(-STEP_SIZE * slope @ WEIGHTS, -1, 1) * PROBES.get(name, 0.7)
            tuned = tuned._replace(**{name: max(value * np.exp(step), FLOORS.get(name, 0))})
            print(f"{name:18} {value:8.3g} -> {getattr(tuned, name):8.3g}", (100 * slope).round(1))
        print(flush=True)
    return tuned


if __name__ == "__main__":
    print(tune(Hyperparameters(), ROUNDS, RUNS))
