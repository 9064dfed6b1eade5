"""Contextual bandits: reward on labelled tables beside river, and regret on known models.

Each table is played in single passes of at most 3,000 rows, or all of mushroom's. The default makes
five, and river's LinUCB, which is far slower, the first of those. The models are new in each run.
"""

import numpy as np

import sortes
from benchmarks import harness
from sortes import envs

PASSES = 5
# Rounds, and runs of them.
HORIZONS = (5000, 16), (100_000, 4)
AGENTS = ("thompson", "linear-thompson", "logistic-thompson", "linucb")
MODELS = (
    envs.Linear(arms=4, features=7, sd=0.3),
    envs.Linear(arms=20, features=12, sd=2),
    envs.Linear(arms=50, features=15, shared=True),
    envs.Logistic(arms=6, features=25),
    envs.Logistic(arms=8, features=4, scale=1, offset=-3),
    envs.Logistic(arms=30, features=6, shared=True),
)


def mean_reward(contexts, labels, seed):
    bandit, total = sortes.ContextualBandit(sorted(set(labels)), seed=seed), 0
    for row in np.random.default_rng(seed).permutation(len(labels)):
        arm = bandit.choose(contexts[row])
        bandit.update(arm, arm == labels[row], contexts[row])
        total += arm == labels[row]
    return total / len(labels)


def on_table(name, contexts, labels, reward):
    ours = [mean_reward(contexts, labels, seed) for seed in range(PASSES)]
    return name, len(labels), *(f"{r:.3f}" for r in (np.mean(ours), min(ours), reward))


def on_model(env, steps, runs):
    yield env.spec()
    for agent in AGENTS:
        if agent == "logistic-thompson" and isinstance(env, envs.Linear):
            yield None
        else:
            regret = sortes.simulate(env, agent, steps, runs, workers=1).regret[:, -1]
            yield f"{regret.mean():,.0f} ({regret.max():,.0f})"


def main(data):
    request = {"mushroom": data and str(data / "mushroom.csv")}
    tables = harness.run_peer("contextual", "contextual_river", request)
    header = ["mean reward (* never tuned on)", "rows", "default", "its worst pass", "river LinUCB"]
    harness.show(header, (on_table(**table) for table in tables))
    for steps, runs in HORIZONS:
        header = [f"mean (worst) regret, {runs} runs of {steps:,} rounds", *AGENTS]
        harness.show(header, (on_model(env, steps, runs) for env in MODELS))
