"""What each part of the default opsrl is worth, on the families that it was tuned on.

A figure is the regret without that part, over the regret with it. It is a geometric mean over 36
problems, or the worst ratio of a problem. Shuffling labels takes away a kind of sharing.
"""

import numpy as np
from scipy.stats import gmean

import sortes
from benchmarks.harness import show
from benchmarks.tuning.mdp_problems import FAMILIES, instance
from benchmarks.tuning.opsrl import regrets
from sortes.agents.mdp.default.hyperparameters import Hyperparameters

CHECKPOINTS, RUNS, OFF = [2000, 20_000, 10**6], 2, 1e-6
PARTS = {
    "ψ growing with neglect": {"draws_per_visit": OFF},
    "the normal term": {"spread": OFF},
    "its narrowing (it varies as the best of ψ draws does)": {"randomness": 1.0},
    "exceptions": {"exception_count": OFF},
    "doors to unseen states": {"door_odds": OFF},
    "discoveries": {"discovery_odds": OFF},
    "a top that grows, with no range given": {"headroom": OFF},
    "sharing of rewards": {"variance_prior": 1000.0},
    "short epochs (they double instead)": {"growth": 1.0},
}


def relabelled(env, states, actions):
    """The same problem with its states, or the actions within each state, shuffled."""
    rng, mdp = np.random.default_rng(0), env.mdp
    state, action, next_state, *rest = mdp.outcomes()
    new_state = rng.permutation(mdp.states) if states else np.arange(mdp.states)
    new_action = np.tile(np.arange(mdp.actions), (mdp.states, 1))
    new_action = rng.permuted(new_action, axis=1) if actions else new_action
    columns = new_state[state], new_action[state, action], new_state[next_state], *rest
    model = sortes.MDP.from_outcomes(*columns, int(new_state[mdp.start.argmax()]))
    return type(env)(model, noise=env.noise, horizon=env.horizon)


def mean_regrets(problems, tuned):
    return np.array([regrets(env, tuned, CHECKPOINTS, RUNS, 1).mean(axis=0) for env in problems])


def rows():
    problems = [instance(family, number, size=16) for family in FAMILIES for number in range(4)]
    whole = mean_regrets(problems, Hyperparameters())
    variants = {name: (problems, Hyperparameters(**part)) for name, part in PARTS.items()}
    for name, shuffles in {"states": (True, False), "states and actions": (True, True)}.items():
        shuffled = [relabelled(env, *shuffles) for env in problems]
        variants[f"natural labels of {name}"] = shuffled, Hyperparameters()
    for name, variant in variants.items():
        ratios = mean_regrets(*variant) / whole
        yield [name, *gmean(ratios), ratios[:, -1].max()]


def main(data):
    header = [f"at {steps:,} steps" for steps in CHECKPOINTS]
    show(["without", *header, f"worst problem at {CHECKPOINTS[-1]:,}"], rows())
