"""What the unknown is taken to be worth: a detour, but a finite one.

PRIZE           what reaching an unseen state pays
STAY            for how many steps an untried action pays the most
DOUBT           from 0 to 1: that a better reward was missed by bad luck, now that all was tried
PERSISTENCE     from 0 to 1: that a better reward lies behind a move that seldom succeeds
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.agents.mdp.default.atlas import KNOWN, UNSEEN, Atlas
from sortes.agents.mdp.default.estimates import (
    BEST_REWARD,
    CEILING,
    MEAN_REWARD,
    NOVELTY,
    OPENNESS,
    PEAK_REWARD,
    SURPRISES,
    TRIES,
)
from sortes.core.arrays import Floats
from sortes.core.jit import compiled

PRIZE, STAY, DOUBT, PERSISTENCE = range(4)
_UNSEEN_THEN, _AGE_THEN, _TRIES_THEN, _SURPRISES_THEN = range(4)

# For each state of the problem, the prize is this much of the mean reward's shortfall, of the
# promise of a better reward, and of the persistence times √age.
_FOR_SHORTFALL, _FOR_PROMISE, _FOR_PERSISTENCE = 0.35, 80.0, 0.15
# A reward this many times short of the ceiling may well be the best there is.
_NEAR_ENOUGH = 1.5
# Since the last new state, hope fades by e for each so many surprises a state, ...
_SURPRISES_A_STATE = 3.0
# ... and zeal for so many tries a pair times ln(age): a few, more for each unit of novelty, and
# some spare ones that are shared among the pairs.
_TRIES, _TRIES_FOR_NOVELTY, _SPARE_TRIES = 0.04, 2.0, 8.0
# Second thoughts begin at about this age, which is 1 + the mean visits of a pair.
_WAIT = 15.0
# The stay is this many steps a state, times √age, and this share of the prize.
_STAY_A_STATE, _STAY_OF_PRIZE = 0.45, 0.2


@compiled
class Search(NamedTuple):
    values: Floats
    discovery: Floats
    """How things stood when a new state was last found."""

    @classmethod
    def start(cls) -> Self:
        return cls(np.zeros(PERSISTENCE + 1), np.array([math.inf, 0, 0, 0]))

    @compiled(inline=False)
    def assess(self, estimates: Floats, atlas: Atlas, actions: int, steps: float) -> None:
        states, unseen, then = atlas.visits.size, atlas.marks[UNSEEN], self.discovery
        age = 1 + steps / (states * actions)
        if unseen < then[_UNSEEN_THEN]:
            then[_UNSEEN_THEN], then[_AGE_THEN] = unseen, age
            then[_TRIES_THEN], then[_SURPRISES_THEN] = estimates[TRIES], estimates[SURPRISES]
        spare = _SPARE_TRIES / (max(states - unseen, 1) * actions)
        patience = (_TRIES + _TRIES_FOR_NOVELTY * estimates[NOVELTY] + spare) * (1 + math.log(age))
        zeal = math.exp(min(then[_TRIES_THEN] - estimates[TRIES], 0.0) / patience)
        surprises = estimates[SURPRISES] - then[_SURPRISES_THEN]
        hope = math.exp(-surprises / (_SURPRISES_A_STATE * states))

        promise, shortfall = _promise(estimates), max(1 - estimates[MEAN_REWARD], 1e-3)
        prize = states * (_FOR_SHORTFALL * shortfall + _FOR_PROMISE * promise) * zeal * hope
        prize *= estimates[OPENNESS]
        # Second thoughts wait until every action was tried, and no state has been found for long.
        spent = hope if atlas.marks[KNOWN] + unseen == states else 0.0
        persistence = 0.0
        if unseen:
            spent *= ((age - then[_AGE_THEN]) / (age + _WAIT)) ** 4.0
            headroom = estimates[CEILING] - _NEAR_ENOUGH * estimates[PEAK_REWARD]
            persistence = spent * min(max(headroom, 0.0), 1.0)
            prize += states * _FOR_PERSISTENCE * persistence * math.sqrt(age)
        stay = _STAY_A_STATE * states * hope * math.sqrt(shortfall * age)
        self.values[PRIZE], self.values[STAY] = prize, 1 + stay + _STAY_OF_PRIZE * prize / shortfall
        self.values[DOUBT], self.values[PERSISTENCE] = spent * min(promise, 1.0), persistence


@compiled
def _promise(estimates: Floats) -> float:
    """How much better a reward there may be. With no range given, rewards that are all alike are
    the sign that the one that matters is still to be found.
    """
    best = estimates[BEST_REWARD]
    if estimates[CEILING] > 0 or best == 0:
        return float(max(max(estimates[CEILING], 1.0) - _NEAR_ENOUGH * best, 0.0))
    return float((estimates[MEAN_REWARD] / best) ** 4.0)
