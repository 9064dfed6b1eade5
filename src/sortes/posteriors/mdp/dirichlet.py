"""Dirichlet posteriors for the next state of each pair."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.numerics.random.distributions import fill_dirichlet, fill_gamma
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH
from sortes.posteriors.mdp.transition_counts import TransitionCounts

_States = NDArray[np.uint32]

# The last of a sparse prior's mass, below this probability, goes to one state undivided.
_LAST_STICK = 1e-6
# About 15 sticks get there, and the probability that these do not is 1e-12.
MAX_STICKS = 48
# Up to this many states, a dense draw is the quicker.
_FEW_STATES = 12
# A smaller probability is lost in rounding, and only slows the planner.
_MIN_PROB = 1e-16


@compiled
class Dirichlet(NamedTuple):
    """The weight of each next state is (its count + prior) / temperature."""

    prior: float
    temperature: float
    by_sticks: bool
    weights: Floats

    @classmethod
    def create(cls, states: int, prior: float = 1.0, temperature: float = 1.0) -> Self:
        states, prior = checks.integer("states", states, 1), checks.positive("prior", prior)
        temperature = checks.positive("temperature", temperature)
        by_sticks = prior == 1 / states and temperature == 1 and states > _FEW_STATES
        return cls(prior, temperature, by_sticks, np.zeros(states))

    @compiled(inline=False)
    def sample(
        self, counts: TransitionCounts, pair: int, next_states: _States, probs: Floats, rng: Rng
    ) -> int:
        """Sample a distribution into the start of `next_states` and `probs`. Returns its length.

        `by_sticks`, it takes up to MAX_STICKS more than the states seen, and may list one twice.
        """
        length = len(counts.row(pair)) + MAX_STICKS if self.by_sticks else counts.states
        if min(next_states.size, probs.size) < length:
            raise InputError("the arrays are too short for a sample; create the model for more")
        if self.by_sticks:
            return _break_sticks(counts, pair, next_states, probs, rng)
        counts.fill_counts(pair, self.prior, self.weights)
        for state in range(counts.states):
            self.weights[state] /= self.temperature
        fill_dirichlet(self.weights, probs[: counts.states], rng)
        size = 0
        for state in range(counts.states):
            next_states[size], probs[size] = state, probs[state]
            size += probs[state] > _MIN_PROB
        return size


@compiled
def _break_sticks(
    counts: TransitionCounts, pair: int, next_states: _States, probs: Floats, rng: Rng
) -> int:
    """A prior of 1 / states adds one Gamma(1) mass to the counts' own gamma masses.

    It is shared out by giving a uniform part of what is left to a uniformly drawn state, again
    and again (Sethuraman, 1994), so the work does not grow with the states.
    """
    start, size = counts.starts[pair], counts.stops[pair] - counts.starts[pair]
    fill_gamma(counts.counts[start : start + size], probs[:size], rng)
    total = left = rng.exponential()
    for index in range(size):
        next_states[index] = counts.next_states[start + index]
        total += probs[index]
    scale = 1 / total
    for index in range(size):
        probs[index] *= scale
    left *= scale
    for _ in range(MAX_STICKS // SIMD_WIDTH):
        cuts, picks = rng.uniform_lanes(), rng.uniform_lanes() * counts.states
        for lane in range(SIMD_WIDTH):
            kept = left * cuts[lane]
            next_states[size], probs[size] = int(picks[lane]), left - kept
            size, left = size + 1, kept
        if left < _LAST_STICK:
            break
    probs[size - 1] += left
    return int(size)
