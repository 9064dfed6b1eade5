"""Eight posterior draws of a pair, side by side, of which the most promising is kept.

The lecture's optimism needs only one draw whose projection on the bias is high. Keeping the best
on the last plan's bias gives the planner one choice a pair, where the extended MDP has them all.

The posterior is sharpened: a temperature below 1 multiplies its variance. It widens again with a
pair's neglect, so that an unlucky best action is retried. The prior is sparse: beside the next
states seen, a draw may lead only to a few guesses.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.agents.mdp.default.atlas import BEST, KNOWN, UNSEEN, Atlas
from sortes.agents.mdp.default.estimates import (
    CENTRE,
    CENTRE_WEIGHT,
    NOVELTY,
    OPENNESS,
    VARIANCE,
    Estimates,
)
from sortes.agents.mdp.default.search import DOUBT, PERSISTENCE, Search
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.random.distributions import fill_gamma
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd import math as simd_math
from sortes.numerics.simd.vector import SIMD_WIDTH, bits, load, lowest_bit, store
from sortes.posteriors.mdp.transition_counts import TransitionCounts

GUESSES = 4

# Neglect is ln(1 + the mean visits of a pair / (this × the pair's own)).
_NEGLECT_RATIO = 65.0
# Two numbers (a, b) stand for a + b·x. Here x is the neglect.
_LAW_TEMPERATURE, _REWARD_TEMPERATURE = (0.08, 0.1), (0.95, 0.2)
# In doubt, the law's temperature gains this over the visits, as a first try may have slipped.
_DOUBT_TEMPERATURE = 3.0
# From this novelty on, moves are taken to be slippery.
_SLIPPERY = 0.25
# Each action cools the rewards by this much: of many, some will look good by chance anyway.
_CROWDING = 0.1

# The Dirichlet weights of the guesses; x is the novelty, up to 1.
_NEARBY, _ANYWHERE, _BEST, _UNSEEN = (0.1, 0.8), (0.018, 0.4), (0.015, 0.18), (1.8, 0.18)
# All shrink with openness. The first three grow by this with ln(the state's visits / the pair's).
_GUESS_GROWTH = 0.45
# With persistence, unseen states are looked for this hard from every state.
_PERSISTENT_SEARCH = 10.0

# The weight of a made-up highest reward, where x is the variance, and its growth with neglect.
_JACKPOT, _JACKPOT_GROWTH = (0.017, 0.65), 0.15
# The chance that a guessed move pays the highest reward, for each unit of sd.
_JACKPOT_IF_NEW = 0.35
# The visits that the variance of all pairs is worth.
_BORROWED = 11.0


@compiled
class BestDraws(NamedTuple):
    estimates: Estimates
    atlas: Atlas
    search: Search
    next_states: Ints
    probs: Floats
    """With `next_states`, the law of the draw last kept."""
    shapes: Floats
    gammas: Floats

    @classmethod
    def start(cls, states: int, reward_range: tuple[float, float]) -> Self:
        size = states + GUESSES + 1
        return cls(
            estimates=Estimates.within(*reward_range),
            atlas=Atlas.of(states),
            search=Search.start(),
            next_states=np.zeros(size, np.int64),
            probs=np.zeros(size),
            shapes=np.zeros(size * SIMD_WIDTH),
            gammas=np.zeros(size * SIMD_WIDTH),
        )

    @compiled(inline=False)
    def draw(
        self,
        counts: TransitionCounts,
        pair: int,
        nearby: int,
        steps: float,
        values: Floats,
        rng: Rng,
    ) -> tuple[float, float, int]:
        """For a pair that was tried: the best draw's worth, reward and number of targets."""
        estimates, visits = self.estimates.values, counts.visits[pair]
        neglect = math.log(1 + steps / (_NEGLECT_RATIO * visits * counts.visits.size))
        doubt = self.search.values[DOUBT] * min(estimates[NOVELTY] / _SLIPPERY, 1.0)
        temperature = _at(_LAW_TEMPERATURE, neglect) + _DOUBT_TEMPERATURE * doubt / visits
        seen = 0
        for entry in counts.row(pair):
            self.next_states[seen] = counts.next_states[entry]
            self.probs[seen] = counts.counts[entry] / temperature
            seen += 1
        size = self.guess(seen, pair // counts.actions, visits, nearby, rng)
        jackpots = estimates[OPENNESS] * _JACKPOT[0] + _JACKPOT[1] * estimates[VARIANCE]
        self.probs[size] = jackpots * (1 + _JACKPOT_GROWTH * neglect)
        zeros = load(self.gammas, self.gammas.size, 0.0)
        for place in range(size + 1):
            store(self.shapes, place * SIMD_WIDTH, zeros + self.probs[place])
        fill_gamma(
            self.shapes[: (size + 1) * SIMD_WIDTH], self.gammas[: (size + 1) * SIMD_WIDTH], rng
        )

        total = ahead = guessed = zeros
        for place in range(size):
            gamma = load(self.gammas, place * SIMD_WIDTH, 0.0)
            total, ahead = total + gamma, ahead + gamma * values[self.next_states[place]]
            if place >= seen:
                guessed = guessed + gamma
        jackpot = load(self.gammas, size * SIMD_WIDTH, 0.0)
        if_new = _JACKPOT_IF_NEW * math.sqrt(estimates[VARIANCE]) + doubt
        lucky = jackpot / (jackpot + visits / temperature) + if_new * guessed / total
        mean, sd = _reward_posterior(self.estimates, counts, pair, neglect)
        rewards = mean + sd * rng.normal_lanes() + (1 - mean) * lucky

        worths = rewards + ahead / total
        lane = lowest_bit(bits(worths == simd_math.largest(worths)) | 1 << (SIMD_WIDTH - 1))
        for place in range(size):
            self.probs[place] = self.gammas[place * SIMD_WIDTH + lane] / total[lane]
        return worths[lane], rewards[lane], size

    def guess(self, size: int, state: int, visits: float, nearby: int, rng: Rng) -> int:
        """Add the prior's targets, with their weights in `probs`. Returns the new size."""
        atlas, next_states, weights = self.atlas, self.next_states, self.probs
        novelty = min(self.estimates.values[NOVELTY], 1.0)
        openness = self.estimates.values[OPENNESS]
        growth = openness * (1 + _GUESS_GROWTH * math.log(atlas.visits[state] / visits))
        next_states[size], weights[size] = nearby, growth * _at(_NEARBY, novelty)
        size += 1
        if atlas.marks[KNOWN]:
            anywhere = atlas.known[rng.integer(atlas.marks[KNOWN])]
            next_states[size], weights[size] = anywhere, growth * _at(_ANYWHERE, novelty)
            next_states[size + 1], weights[size + 1] = (
                atlas.marks[BEST],
                growth * _at(_BEST, novelty),
            )
            size += 2
        if atlas.marks[UNSEEN]:
            # New states are looked for mostly from the least visited.
            remote = min(atlas.fewest_visits[0] / atlas.visits[state], 1.0)
            persistence = self.search.values[PERSISTENCE]
            effort = openness * remote * remote + _PERSISTENT_SEARCH * persistence
            next_states[size] = atlas.unseen[rng.integer(atlas.marks[UNSEEN])]
            weights[size] = effort * _at(_UNSEEN, novelty)
            size += 1
        return size


@compiled
def _reward_posterior(
    estimates: Estimates, counts: TransitionCounts, pair: int, neglect: float
) -> tuple[float, float]:
    """The mean and sd of a normal law, both of which borrow from the other pairs."""
    pooled, visits = estimates.values, counts.visits[pair]
    mean, squares = estimates.scaled(counts, pair)
    variance = (squares + _BORROWED * pooled[VARIANCE]) / (visits - 1 + _BORROWED)
    fresh, neglected = _REWARD_TEMPERATURE
    temperature = fresh / (1 + _CROWDING * counts.actions) + neglected * neglect
    weight = visits + pooled[CENTRE_WEIGHT]
    total = visits * mean + pooled[CENTRE_WEIGHT] * pooled[CENTRE]
    return total / weight, math.sqrt(temperature * variance / weight)


@compiled
def _at(line: tuple[float, float], x: float) -> float:
    return line[0] + line[1] * x
