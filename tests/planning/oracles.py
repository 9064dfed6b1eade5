"""Random models, and answers to them that owe nothing to the planner."""

import itertools

import numpy as np
from scipy.optimize import linprog


def random_model(seed, most_states=9):
    """Sparse, and often multichain or periodic, with tied rewards and missing actions."""
    rng = np.random.default_rng(seed)
    states, actions = rng.integers(1, most_states + 1), rng.integers(1, 4)
    period, reach = rng.choice([1, 1, 2, 3]), rng.choice([1, 2, states])
    transitions = np.zeros((states, actions, states))
    for state, action in np.ndindex(states, actions):
        steps = np.arange(states) - state
        near = np.flatnonzero((steps % period == 1 % period) & (np.abs(steps) <= reach))
        if near.size == 0 or rng.random() < 0.15:
            near = np.array([state])
        next_states = rng.choice(near, rng.integers(1, 4))
        np.add.at(transitions[state, action], next_states, rng.dirichlet(np.ones(next_states.size)))
    rewards = rng.normal(size=(states, actions))
    available = rng.random((states, actions)) < 0.8
    available[np.arange(states), rng.integers(actions, size=states)] = True
    return transitions, rewards.round() if seed % 2 else rewards, available


def gains_by_linear_program(transitions, rewards, available):
    """Puterman's multichain program: the least g with g ≥ Pg and g + h ≥ r + Ph."""
    states = len(rewards)
    own = np.eye(states)[np.nonzero(available)[0]]
    drift = transitions[available] - own
    constraints = np.block([[drift, 0 * own], [-own, drift]])
    limits = np.append(np.zeros(len(own)), -rewards[available])
    objective = np.repeat([1, 0], states)
    return linprog(objective, constraints, limits, bounds=(None, None)).x[:states]


def values_by_linear_program(transitions, rewards, available, discount):
    own = np.eye(len(rewards))[np.nonzero(available)[0]]
    constraints = discount * transitions[available] - own
    return linprog(np.ones(len(rewards)), constraints, -rewards[available], bounds=(None, None)).x


def limit_of(chain):
    """The Cesàro limit of a chain's powers."""
    power = (chain + np.eye(len(chain))) / 2
    for _ in range(80):
        power = power @ power
        power /= power.sum(axis=1, keepdims=True)
    return power


def under(policy, *tables):
    return [table[np.arange(len(policy)), policy] for table in tables]


def gain_of(policy, transitions, rewards):
    chain, paid = under(policy, transitions, rewards)
    return limit_of(chain) @ paid


def total_of(policy, transitions, rewards):
    """-inf or inf from where the policy can go on being paid for ever, if rewards have one sign."""
    chain, paid = under(policy, transitions, rewards)
    limit = limit_of(chain)
    passing = limit.diagonal() < 1e-12
    totals = np.zeros(len(paid))
    inner = np.eye(passing.sum()) - chain[passing][:, passing]
    totals[passing] = np.linalg.solve(inner, paid[passing])
    gain = limit @ paid
    return np.where(np.abs(gain) > 1e-12, np.copysign(np.inf, gain), totals)


def all_policies(available):
    return map(np.array, itertools.product(*map(np.flatnonzero, available)))
