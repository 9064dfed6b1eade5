"""Dirichlet posteriors for the next state of each pair."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.random.distributions import fill_dirichlet, fill_gamma
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH
from sortes.posteriors.mdp.transition_counts import TransitionCounts

_States = NDArray[np.uint32]

# The last of a sparse prior's mass, below this share of the law, goes to one state undivided.
NEGLIGIBLE = 1e-6
# About 15 sticks reach that share, and the chance that these do not is 1e-12.
MOST_STICKS = 48
# Up to this many states, a dense draw is the quicker.
_FEW_STATES = 12
# A smaller chance is lost in rounding, and only slows the planner.
_FAINTEST = 1e-16


@compiled
class Dirichlet(NamedTuple):
    """The weight of each next state is (its count + prior) / temperature."""

    prior: float
    temperature: float
    by_sticks: bool
    weights: Floats

    @classmethod
    def over(cls, states: int, prior: float = 1.0, temperature: float = 1.0) -> Self:
        by_sticks = prior == 1 / states and temperature == 1 and states > _FEW_STATES
        return cls(float(prior), float(temperature), by_sticks, np.zeros(states))

    @compiled(inline=False)
    def sample(
        self, counts: TransitionCounts, pair: int, next_states: _States, probs: Floats, rng: Rng
    ) -> int:
        """Draw a law into the first places of `next_states` and `probs`, and return how many.

        `by_sticks`, it takes up to MOST_STICKS more than the states seen, and may list one twice.
        """
        if self.by_sticks:
            return _break_sticks(counts, pair, next_states, probs, rng)
        counts.fill_tallies(pair, self.prior, self.weights)
        for state in range(counts.states):
            self.weights[state] /= self.temperature
        fill_dirichlet(self.weights, probs[: counts.states], rng)
        size = 0
        for state in range(counts.states):
            next_states[size], probs[size] = state, probs[state]
            size += probs[state] > _FAINTEST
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
    for place in range(size):
        next_states[place] = counts.next_states[start + place]
        total += probs[place]
    share = 1 / total
    for place in range(size):
        probs[place] *= share
    left *= share
    for _ in range(MOST_STICKS // SIMD_WIDTH):
        cuts, picks = rng.uniform_lanes(), rng.uniform_lanes() * counts.states
        for lane in range(SIMD_WIDTH):
            kept = left * cuts[lane]
            next_states[size], probs[size] = int(picks[lane]), left - kept
            size, left = size + 1, kept
        if left < NEGLIGIBLE:
            break
    probs[size - 1] += left
    return int(size)
