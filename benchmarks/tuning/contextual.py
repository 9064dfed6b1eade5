"""Tune the contextual default: `python -m benchmarks.tuning.contextual [NAME...]`.

It makes one pass over the named hyperparameters, or over all of them, and tries each a step lower
and higher on new generated problems. The loss is the log of regret, plus a little for CPU time. A
step is dropped once it is behind, and taken only if it is clearly ahead. It prints the steps that
it took, to be copied into the four files named hyperparameters.py.
"""

import itertools
import sys
import time
from dataclasses import dataclass

import numpy as np

import sortes
from benchmarks.tuning import contextual_families as families
from sortes.agents.contextual.default.ensemble import Ensemble
from sortes.agents.contextual.default.hyperparameters import Hyperparameters
from sortes.online.contextual.effects.hyperparameters import EffectHyperparameters
from sortes.online.contextual.effects.levels import LevelEffects
from sortes.posteriors.gp.hyperparameters import ProcessHyperparameters
from sortes.posteriors.regression.hyperparameters import RegressionHyperparameters

GROUPS = {
    "agent": Hyperparameters,
    "regression": RegressionHyperparameters,
    "process": ProcessHyperparameters,
    "effects": EffectHyperparameters,
}
DEFAULTS = {
    f"{group}.{name}": value
    for group, numbers in GROUPS.items()
    for name, value in numbers()._asdict().items()
}
FLOORS = "exploration", "coverage", "catch_up", "even_coverage", "patience", "jackpot"
# This limits what a late arm gets before its rewards come, which no family has.
FIXED = ("agent.warmup",)
STEP = 1.6
# Half the CPU time is worth about a tenth more regret.
TIME_WEIGHT = 0.15
# Each stage plays two problems of each family. A step needs this many standard errors.
STAGES, CLEARLY = 8, 2.0


def numbers(values, group):
    return GROUPS[group](*(float(values[f"{group}.{name}"]) for name in GROUPS[group]._fields))


@dataclass(frozen=True)
class Tuned(sortes.Agent):
    kinds = ("contextual bandit",)

    tuning: tuple = ()

    def start(self, problem):
        return Ensemble.create(problem, None, self.tuning)


def bandit_for(problem, changes, seed, agent=Tuned):
    """The default, with some hyperparameters changed."""
    values = DEFAULTS | changes
    tuned = agent(tuple(numbers(values, group) for group in ("agent", "regression", "process")))
    arms = problem.arm_features or problem.means.shape[1]
    bandit = sortes.ContextualBandit(arms, seed=seed, agent=tuned)
    model = bandit._model
    model.effects = LevelEffects(model.effects.arm_levels, None, numbers(values, "effects"))
    return bandit


def play(family, seed, changes, agent=Tuned):
    """The logs of regret, in which the first unit counts for little, and of CPU time."""
    problem = family(np.random.default_rng([seed, *family.__name__.encode()]))
    bandit, start = bandit_for(problem, changes, seed, agent), time.process_time()
    regret = families.regret(bandit, problem).sum()
    return np.log([1 + regret, time.process_time() - start])


def families_for(name):
    if name.startswith("effects"):
        return families.users, families.users, families.items
    if name.removeprefix("agent.") in FLOORS:
        # What floors are for shows only in long runs.
        return *families.FAMILIES, *[families.long_steady_or_rare] * 3
    if name.startswith("agent.reward"):
        return families.glitches, families.jackpots, families.big_spenders, families.steady_or_rare
    if name.startswith(("agent.trend", "agent.signal")):
        return *families.FAMILIES, *[families.drifting] * 7
    own = {"agent.shared_spread": families.shared, "agent.outlier_reach": families.messy}
    return (own[name],) * 5 if name in own else families.FAMILIES


def tune(names):
    changes, known = {}, {}

    def loss(family, seed, changes):
        key = family, seed, *changes.items()
        if key not in known:
            known[key] = play(family, seed, changes) @ [1, TIME_WEIGHT]
        return known[key]

    for family in families.linear, families.users, families.long_steady_or_rare:
        play(family, 0, changes)  # Compiling must not count as time.
    for name, factor in itertools.product(names, (1 / STEP, STEP)):
        if name in changes:
            continue
        tried = changes | {name: float(f"{DEFAULTS[name] * factor:.2g}")}
        problems = zip(families_for(name) * 2 * STAGES, itertools.count(1000 * len(changes)))
        gains = []
        for _ in range(STAGES):
            stage = itertools.islice(problems, 2 * len(families_for(name)))
            gains += [loss(*problem, changes) - loss(*problem, tried) for problem in stage]
            gain, error = np.mean(gains), np.std(gains) / np.sqrt(len(gains))
            # A gain that stayed as it is would not be clear even after the last stage.
            if gain < CLEARLY * error * np.sqrt(
                len(gains) / (2 * STAGES * len(families_for(name)))
            ):
                break
        else:
            changes = tried
        print(f"{name} = {tried[name]}: {-gain:+.3f} ± {error:.3f} ({len(gains)})", flush=True)
    return changes


if __name__ == "__main__":
    print(tune(sys.argv[1:] or [name for name in DEFAULTS if name not in FIXED]))
