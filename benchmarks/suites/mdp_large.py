"""Regret of the default opsrl on large models with natural labels, beside r-max.

Each problem has two runs of 100,000 steps, which `opsrl` continues to 1,000,000. R-max knows a
pair after one visit, which suits these models best. Times are CPU seconds for a run.
"""

import time

import sortes
from benchmarks.harness import show
from benchmarks.tuning.mdp_problems import instance
from sortes import envs

STEPS, LONG_STEPS, RUNS = 10**5, 10**6, 2
# R-max plans after each first visit, which takes too long on more pairs.
MAX_R_MAX_PAIRS = 3100


def problems(data):
    yield "Taxi", envs.Gym(id="Taxi-v4")
    yield "rainy Taxi", envs.Gym(id="Taxi-v4", is_rainy=True)
    yield "short queue", envs.Queue(capacity=60)
    yield "long queue", envs.Queue(capacity=400)
    yield "inventory", envs.Inventory(capacity=60, demand=12)
    yield "shop", envs.Tabular(instance("shop", 20, size=200).mdp)
    yield "reservoir", envs.Tabular(instance("reservoir", 20, size=200).mdp)
    yield "open grid", envs.Grid(size=12, rooms=1)
    yield "grid of 4 rooms", envs.Grid(size=23, rooms=4)
    yield "river", envs.RiverSwim(states=200)
    if data is not None:
        yield "ICU-Sepsis", envs.Tabular(sortes.MDP.read(data / "icu_sepsis.npz"))


def regrets(env, agent, checkpoints):
    options = {"checkpoints": checkpoints, "workers": 1, "progress": False}
    return sortes.simulate(env, agent, checkpoints[-1], RUNS, **options).regret.T


def rows(data):
    for name, env in problems(data):
        regrets(env, "opsrl", [1])
        began = time.process_time()
        short, long = regrets(env, "opsrl", [STEPS, LONG_STEPS])
        seconds = (time.process_time() - began) / RUNS
        small = env.played.rewards.size <= MAX_R_MAX_PAIRS
        r_max = regrets(env, "r-max:threshold=1", [STEPS]).mean() if small else None
        figures = short.mean(), short.max(), r_max, long.mean(), long.max(), seconds
        yield [name, env.played.states, env.played.actions, *figures]


def main(data):
    header = ["problem", "states", "actions", "mean at 1e5", "worst run", "r-max's mean"]
    show([*header, "mean at 1e6", "worst run", "seconds"], rows(data))
