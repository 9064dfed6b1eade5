"""Tune the contextual default: `python -m benchmarks.tuning.contextual [--constants]`.

It searches one hyperparameter at a time for the least geometric mean of regret over generated
problems. With `--constants`, it halves and doubles each of the posteriors' numbers instead, in a
process of its own, since compiled code holds them.
"""

import argparse
import importlib
import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np

import sortes
from benchmarks.tuning.contextual_families import problems
from sortes.agents.contextual.default.hyperparameters import Hyperparameters

STEPS, RUNS, PER_FAMILY, SEED = 3000, 3, 8, 0
# These set a guarantee or a cost in time, which the regret of short runs cannot judge.
FIXED = {"exploration", "warmup", "pause_at", "resume_at", "outlier_reach"}
CONSTANTS = "sortes.posteriors.regression.hyperparameters", "sortes.posteriors.gp.hyperparameters"
LEAST_GAIN = 0.015


@dataclass(frozen=True)
class Tuned(sortes.Agent):
    kinds = ("contextual bandit",)

    values: tuple = Hyperparameters()

    def start(self, problem):
        from sortes.agents.contextual.default.ensemble import Ensemble

        return Ensemble.create(problem, None, Hyperparameters(*self.values))


def regrets(agent, seed=SEED, steps=STEPS, runs=RUNS, per_family=PER_FAMILY):
    """By family, the final regret of each problem and run."""
    return {
        family: np.array(
            [
                sortes.simulate(env, agent, steps, runs, k).regret[:, -1]
                for k, env in enumerate(envs)
            ]
        )
        for family, envs in problems(seed, per_family).items()
    }


def typical(regret):
    """The geometric mean over problems, in which a regret below 1 counts for little."""
    return float(np.exp(np.log(1 + regret.mean(axis=1)).mean()))


def loss(values):
    return typical(np.concatenate(list(regrets(Tuned(values)).values())))


def search():
    best = Hyperparameters()
    least, improved = loss(best), True
    while improved:
        improved = False
        for name in sorted(set(best._fields) - FIXED):
            for factor in (0.75, 1.33):
                tried = best._replace(**{name: round(getattr(best, name) * factor, 2)})
                found = loss(tried)
                print(f"{name} = {getattr(tried, name)}: {found / least:.3f}", flush=True)
                if found < (1 - LEAST_GAIN) * least:
                    best, least, improved = tried, found, True
                    break
    print(best)


def vary_constants():
    least = loss(Hyperparameters())
    for module in CONSTANTS:
        for name in filter(str.isupper, vars(importlib.import_module(module))):
            for factor in (0.5, 2):
                command = [
                    sys.executable,
                    "-m",
                    __spec__.name,
                    "--scale",
                    module,
                    name,
                    str(factor),
                ]
                found = json.loads(subprocess.check_output(command))
                print(f"{module}.{name} x {factor}: {found / least:.3f}", flush=True)


def loss_with_scaled(module, name, factor):
    module = importlib.import_module(module)
    value = getattr(module, name)
    scaled = (np.array(value) * float(factor)).astype(np.array(value).dtype).tolist()
    setattr(module, name, tuple(scaled) if isinstance(value, tuple) else scaled)
    return loss(Hyperparameters())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--constants", action="store_true")
    parser.add_argument("--scale", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.scale:
        print(loss_with_scaled(*arguments.scale))
    elif arguments.constants:
        vary_constants()
    else:
        search()
