"""Random experience to feed a learner by hand, interpreted, beside a plain reference."""

import numpy as np

from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng

STATES, ACTIONS = 5, 2


def problem(**settings):
    return MDPProblem(**{"states": STATES, "actions": ACTIONS, "steps": 1000, **settings})


def history(steps, seed=0, concentration=0.3):
    """A random walk's (state, action, reward, next state), with rewards of 0, ½ or 1."""
    random = np.random.default_rng(seed)
    transitions = random.dirichlet(np.full(STATES, concentration), (STATES, ACTIONS))
    means = random.random((STATES, ACTIONS))
    state, walk = 0, []
    for _ in range(steps):
        action = int(random.random() < 0.3)
        next_state = int(random.choice(STATES, p=transitions[state, action]))
        walk.append((state, action, random.binomial(2, means[state, action]) / 2, next_state))
        state = next_state
    return walk


def taught(learner, walk):
    rng = Rng.from_seed(0)
    for step in walk:
        learner.update(*step, rng)
    return learner


def tallied(walk):
    """Counts by (state, action, next state), and total rewards by (state, action)."""
    counts, totals = np.zeros((STATES, ACTIONS, STATES)), np.zeros((STATES, ACTIONS))
    for state, action, reward, next_state in walk:
        counts[state, action, next_state] += 1
        totals[state, action] += reward
    return counts, totals


def mean_and_error(regrets):
    return regrets.mean(), regrets.std(ddof=1) / np.sqrt(len(regrets))
