"""Regret of the default opsrl on MDPs that it was not tuned on, against compiled baselines.

Each figure is a geometric mean over a family's instances, of the mean or the worst of their runs.
The instances have shuffled labels, and half of them pay Bernoulli rewards. IMED-RL has the index of
statisticalrl, and `psrl` its default settings.
"""

import numpy as np
from scipy.stats import gmean

import sortes
from benchmarks.harness import show
from benchmarks.mdp_families import FAMILIES, instance

# Lower numbers were looked at while the agent was designed.
INSTANCES = range(10, 14)
# The baseline, its name, the steps at which it is compared, and the runs.
COMPARISONS = [
    ("imed-rl:index=package", "IMED-RL", [2000, 20_000], 5),
    ("psrl", "psrl", [10**7], 5),
]


def mean_and_worst(env, agent, steps, runs):
    """(checkpoints, 2)"""
    options = {"checkpoints": steps, "workers": 1, "progress": False}
    lost = sortes.simulate(env, agent, steps[-1], runs, **options).regret[:, -len(steps) :]
    return np.column_stack([lost.mean(axis=0), lost.max(axis=0)])


def row(name, scores):
    """`scores` is (instances, 2 agents, checkpoints, 2)."""
    ours, theirs = gmean(scores, axis=0)
    return [name, *np.column_stack([ours, ours / theirs]).ravel()]


def rows(baseline, steps, runs):
    everything = []
    for family in FAMILIES:
        problems = (instance(family, number) for number in INSTANCES)
        scores = [
            [mean_and_worst(env, agent, steps, runs) for agent in ("opsrl", baseline)]
            for env in problems
        ]
        everything += scores
        yield row(family, scores)
    yield row("all", everything)


def main(data):
    for baseline, name, steps, runs in COMPARISONS:
        columns = "mean at {:,}", "worst run", f"mean / {name}'s", f"worst / {name}'s"
        header = [column.format(step) for step in steps for column in columns]
        show(["family", *header], rows(baseline, steps, runs))
