"""Tune the default `thompson` for bandits: `python -m benchmarks.tuning.thompson_search`.

It changes one hyperparameter at a time, and keeps a change that lowers the weighted mean regret
over generated problems, as a share of the textbook agent's, on two sets of seeds.
"""

from functools import cache

import numpy as np

from benchmarks.tuning.bandit_problems import FAMILIES, tasks
from sortes import agents
from sortes.agents.bandit.default.hyperparameters import Hyperparameters

TASKS_PER_WEIGHT, FACTOR, LEAST_GAIN = 25, 1.6, 0.01
# One unlucky run would otherwise decide a comparison. bandit_failures.py looks for such runs.
MAX_RATIO = 8
# These guard against rare events, which a mean over few runs cannot judge. Set them so that
# bandit_failures.py finds no stuck run. `spread` also keeps every propensity usable.
GUARDS = {"spread", "patience", "noise_trust", "jackpot", "heavy_tail", "least_skew"}
# These have no effect on rewards of 0 or 1, whose families are then left out.
FOR_REAL_REWARDS = {"noise_pooling", "top_patience"}


@cache
def tasks_of(name):
    """Each task of a family, with the textbook agent's regret on it."""
    family, rng = FAMILIES[name], np.random.default_rng(list(name.encode()))
    made = tasks(family, TASKS_PER_WEIGHT * family.weight, rng)
    return [(task, max(task.textbook_regret(seed=0), 1e-12)) for task in made]


@cache
def ratios(tuned, name, seed=1):
    agent = agents.Thompson(**tuned._asdict())
    return np.array(
        [
            task.regrets(agent, 1000 * seed + i).mean() / textbook
            for i, (task, textbook) in enumerate(tasks_of(name))
        ]
    )


def loss(tuned, names, seed):
    return np.concatenate([ratios(tuned, name, seed) for name in names]).clip(0, MAX_RATIO).mean()


def improves(tried, best, names):
    for seed in (1, 2):
        change = loss(tried, names, seed) / loss(best, names, seed)
        print(
            f"{set(tried._asdict().items()) - set(best._asdict().items())}: {change:.3f}",
            flush=True,
        )
        if change > 1 - LEAST_GAIN:
            return False
    return True


def search(best):
    while True:
        before = best
        for field in (field for field in best._fields if field not in GUARDS):
            names = [n for n in FAMILIES if not (field in FOR_REAL_REWARDS and "clicks" in n)]
            for factor in (1 / FACTOR, FACTOR):
                value = float(f"{getattr(best, field) * factor:.2g}")
                tried = best._replace(**{field: min(value, 1.0) if field == "crowding" else value})
                if improves(tried, best, names):
                    best = tried
                    break
        print(best, flush=True)
        if best == before:
            return best


if __name__ == "__main__":
    search(Hyperparameters())
