"""Every agent and problem in the simulator: the time a step, as the problem grows."""

import math
from functools import partial

import numpy as np
import polars as pl

import sortes
from benchmarks.cases.case import Case, series
from sortes import envs
from sortes.agents.registry import AGENTS
from sortes.envs.registry import ENVIRONMENTS

SEED = 2718
# While most pairs are new, these draw and solve a whole model every few steps.
FEWER_STEPS = {"psrl": 1000, "tsde": 1000}


def run(name, env, agent, steps):
    """One run, its start included, with no rounds skipped."""
    work = partial(sortes.simulate, env, agent, steps, 1, SEED, workers=1, fast_forward=False)
    return Case(f"{name}, a step of {steps:,}", work, steps)


def agents_of(kind, env, steps, skip=()):
    for name, agent in AGENTS.classes().items():
        if kind in agent.kinds and name not in skip:
            yield run(f"`{name}`, {kind}", env, name, FEWER_STEPS.get(name, steps))


def garnet(states, **settings):
    return envs.Garnet(states, actions=4, successors=5, seed=SEED, **settings)


@series("arms", 10, 1000)
def bandit_agents(arms):
    return agents_of("bandit", envs.RandomBernoulli(arms), 20_000)


@series("arms", 10, 1000)
def bandit_problems(arms):
    means = np.random.default_rng(SEED).uniform(0.1, 0.9, arms)
    for env in (
        envs.Bernoulli(means),
        envs.Gaussian(means),
        envs.Bounded(means),
        envs.Poisson(means),
        envs.Pareto(means),
        envs.StudentT(means),
        envs.RandomGaussian(arms),
        envs.RandomBounded(arms),
        envs.Switching(means),
        envs.Drifting(arms),
        envs.Revenue(means, 100 * means[::-1]),
    ):
        yield run(f"`{env.name}` under `greedy`", env, "greedy", 20_000)


@series("features", 5, 20)
def contextual_agents(features):
    return agents_of("contextual bandit", envs.Logistic(10, features), 2000)


@series("features", 5, 20)
def contextual_problems(features):
    values = np.random.default_rng(SEED).normal(size=(2000, features))
    table = pl.DataFrame(values).with_columns(label=values[:, :5].argmax(axis=1))
    for env in envs.Linear(10, features), envs.Labelled(table, "label"):
        yield run(f"`{env.name}` under `linucb`", env, "linucb", 2000)


@series("items", 20, 1000)
def assortment_agents(items):
    return agents_of("assortment", envs.RandomAssortment(items, 10), 5000)


@series("states", 10, 100)
def continuing_agents(states):
    return agents_of("continuing MDP", garnet(states), 5000, skip=["osp"])


@series("states", 6, 10)
def long_runs(states):
    """Skipping pays up to a few hundred states, where any can lead to any other."""
    for env in garnet(states), envs.RiverSwim(states):
        work = partial(sortes.simulate, env, "psrl", 10**9, 1, SEED, workers=1)
        yield Case(f"`psrl` on `{env.name}`, 1e9 steps fast-forwarded", work)
    yield run("`random-mdp` under `q-learning`", envs.RandomMDP(states), "q-learning", 5000)


@series("policies", 10, 100)
def osp(policies):
    """It lists every policy, so its problem grows by its actions."""
    env = envs.Garnet(2, actions=round(math.sqrt(policies)), successors=2, seed=SEED)
    yield run("`osp`, continuing MDP", env, "osp", 100_000)


@series("states", 10, 100)
def episodic_agents(states):
    return agents_of("episodic MDP", garnet(states, horizon=20), 1000)


@series("states", 4, 10)
def contextual_mdp_agents(states):
    return agents_of("contextual MDP", envs.TidalRiver(states), 2000)


@series("states", 36, 2500)
def mdp_problems(states):
    side = math.isqrt(states)
    for spec in (
        f"garnet:states={states}",
        f"riverswim:states={states}",
        f"chain:states={states}",
        f"grid:size={side}",
        f"deep-sea:size={side}",
        f"lower-bound:states={states}:diameter=100:tuned_for=1e9",
        f"replacement:states={states}",
        f"queue:capacity={states}",
    ):
        yield started(spec)
    yield started(f"jump-riverswim:states={side}", "root of the states")
    yield started(f"inventory:capacity={side}", "root of the states")
    yield started("six-arms", "one size")
    yield started("gym:id=FrozenLake-v1", "one size")


def started(spec, note=None):
    """Building and solving a problem, as a run does before its first step."""
    name = f"`{spec.partition(':')[0]}`, built and solved" + (f" ({note})" if note else "")
    return Case(name, lambda: ENVIRONMENTS.resolve(spec).start(1000))
