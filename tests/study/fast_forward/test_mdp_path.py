"""One skip, against a plain walk of the same Markov chain."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from sortes import MDP, Rng, envs
from sortes.core.jit import kernel
from sortes.envs.mdp.alias import AliasTables
from sortes.study.fast_forward.mdp_elimination import NONE, eliminate_all, new_grammar
from sortes.study.fast_forward.mdp_path import new_path

RING = np.roll(np.eye(6), 1, axis=1)
# Transitions, the visits left in each state, and the steps left.
CHAINS = {
    "a rare state": (
        [[0.5, 0.3, 0.2, 0], [0.3, 0.4, 0.299, 0.001], [0.1, 0.5, 0.4, 0], [0.2, 0, 0.3, 0.5]],
        [600, 850, 620, 2],
        2000,
    ),
    "period 2": (0.7 * RING + 0.3 * RING.T, [200, 205, 210, 200, 195, 205], 1190),
    "transient states and two classes": (
        [
            [0.6, 0.399, 0.001, 0, 0],
            [0.5, 0.499, 0, 0, 0.001],
            [0, 0, 0.2, 0.8, 0],
            [0, 0, 0.6, 0.4, 0],
            [0, 0, 0, 0, 1],
        ],
        [900, 900, 300, 410, 500],
        1800,
    ),
    "long stays in a pair of states": (
        [[0.5, 0.49, 0.01, 0], [0.5, 0.5, 0, 0], [0.004, 0, 0.3, 0.696], [0, 0, 0.9, 0.1]],
        [300, 300, 700, 560],
        1900,
    ),
    "a state with no visits left": (
        [[0.3, 0.699, 0.001], [0.5, 0.498, 0.002], [1, 0, 0]],
        [400, 560, 0],
        2000,
    ),
}


def skip(outcomes, rows, visits_left, steps, counts, rng):
    """Add up each run's transitions in `counts`, with as many skips as it takes to stop."""
    for run in range(len(counts)):
        left, steps_left, state = visits_left.copy(), steps, np.int64(0)
        while left[state] and steps_left:
            grammar = new_grammar(np.int64(3000))
            stay, last_edge = eliminate_all(outcomes, rows, state, 0.5 / steps, grammar)
            path = new_path(grammar, left, steps_left)
            path.take_until_stop(stay, last_edge, rng)
            steps_left = path.steps_left[0]
            for rule in range(path.taken.size):
                source, side = grammar.parts[rule, 0], grammar.parts[rule, 1]
                target = np.int64(outcomes.next_states[side])
                counts[run, source, target] += path.taken[rule]
                state ^= (source ^ target) * (path.taken[rule] % 2)


compiled_skip = kernel(skip)


def skipped(transitions, visits_left, steps, runs, how=compiled_skip, rng=None):
    transitions, visits_left = np.array(transitions, float), np.array(visits_left)
    size = len(transitions)
    outcomes = AliasTables.create(MDP(transitions[:, np.newaxis], np.ones(size)))
    rows, counts = (
        np.where(visits_left > 0, np.arange(size), NONE),
        np.zeros((runs, size, size), int),
    )
    how(outcomes, rows, visits_left, steps, counts, rng or Rng.from_seed(0))
    return counts


@functools.cache
def walked(name, runs=4000):
    transitions, visits_left, steps = CHAINS[name]
    rng, edges = np.random.default_rng(0), np.cumsum(transitions, axis=1)
    counts, left = np.zeros((runs, *edges.shape), int), np.tile(visits_left, (runs, 1))
    run, state = np.arange(runs), np.zeros(runs, int)
    for _ in range(steps):
        going = left[run, state] > 0
        run, state = run[going], state[going]
        next_state = (edges[state, :-1] < rng.random((run.size, 1))).sum(axis=1)
        counts[run, state, next_state] += 1
        left[run, state] -= 1
        state = next_state
    return counts


def least_p(counts, expected):
    """Over each transition's count and some random sums of them, with Bonferroni's correction."""
    cells = expected.any(axis=0)
    sums = np.random.default_rng(0).integers(-2, 3, (cells.sum(), 10))
    views = np.column_stack([np.eye(cells.sum()), np.ones(cells.sum()), sums])
    tests = stats.ks_2samp(counts[:, cells] @ views, expected[:, cells] @ views, method="asymp")
    return tests.pvalue.min() * views.shape[1]


@pytest.mark.parametrize("name", CHAINS)
def test_counts_have_the_distribution_of_a_walk(name):
    assert least_p(skipped(*CHAINS[name], 8000), walked(name)) > 0.01


class NumPyDraws:
    """Stands in for `Rng` in interpreted code."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.uniform, self.gamma, self.poisson = rng.random, rng.gamma, rng.poisson
        self.binomial, self.hypergeometric = rng.binomial, rng.hypergeometric


@pytest.mark.parametrize("planted", [False, True])
def test_a_split_in_exact_proportion_is_caught(planted):
    rng = NumPyDraws()
    if planted:
        rng.hypergeometric = lambda good, bad, draws: round(draws * good / (good + bad))
    with np.errstate(divide="ignore"):
        counts = skipped(*CHAINS["period 2"], 400, skip, rng)
    assert (least_p(counts, walked("period 2")) < 0.01) == planted


def test_counts_of_a_hundred_trillion_have_their_exact_moments():
    # After each of 1e12 visits to state 0, it stays in state 1 for a geometric time of mean 100.
    counts = skipped([[0, 1], [0.01, 0.99]], [10**12, 10**15], 2 * 10**14, 2000)
    assert (counts[:, 0, 1] == 10**12).all()
    loops = stats.norm(99e12, np.sqrt(1e12 * 0.99) / 0.01)
    assert stats.kstest(counts[:, 1, 1], loops.cdf).pvalue > 1e-3


def test_the_wait_for_a_rare_state_is_gamma():
    rare = 2.0**-30
    counts = skipped(
        [[0.5, 0.5, 0], [1 - rare, 0, rare], [1, 0, 0]], [10**13, 10**13, 2], 10**13, 2000
    )
    assert stats.kstest(counts[:, 1].sum(axis=1) * rare, stats.gamma(3).cdf).pvalue > 1e-3


@settings(max_examples=60, deadline=None)
@given(st.integers(1, 12), st.sampled_from([10, 10**4, 10**13]), st.integers(0, 2**32))
def test_counts_are_a_path_that_stops_exactly_at_a_limit(size, scale, seed):
    rng = np.random.default_rng(seed)
    transitions = rng.random((size, size)) ** 12 * (rng.random((size, size)) < 0.3)
    transitions[np.arange(size), rng.integers(size, size=size)] += 0.1
    transitions /= transitions.sum(axis=1, keepdims=True)
    visits_left = (scale * rng.random(size) ** 8).astype(int) + (np.arange(size) == 0)
    for counts in skipped(transitions, visits_left, scale, 5):
        surplus = counts.sum(axis=0) - counts.sum(axis=1) + (np.arange(size) == 0)
        assert sorted(surplus) == [0] * (size - 1) + [1]
        assert counts.min() >= 0
        assert not counts[transitions == 0].any()
        left = visits_left - counts.sum(axis=1)
        assert min(left.min(), scale - counts.sum()) >= 0
        assert left[surplus.argmax()] == 0 or counts.sum() == scale


def test_a_grammar_never_outgrows_its_capacity():
    """Interpreted, so that an index out of bounds raises."""
    outcomes, fitted = AliasTables.create(envs.Garnet(8, 1, 3).mdp), []
    with np.errstate(divide="ignore"):
        for capacity in range(1, 120):
            _, last_edge = eliminate_all(outcomes, np.arange(8), 0, 1e-6, new_grammar(capacity))
            fitted.append(last_edge != NONE)
    assert not fitted[0]
    assert fitted[-1]
