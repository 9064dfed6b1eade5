"""What the samples of all pairs share in an epoch: the age of the run, and where to look."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints, record
from sortes.core.jit import compiled
from sortes.interfaces.capabilities import Indexes
from sortes.posteriors.mdp.hierarchical.posterior import HierarchicalPosterior

# A mean reward within this share of the range from the top is at the top.
_ROUNDING = 1e-9


@compiled
class Survey(NamedTuple):
    state_visits: Floats
    """The mean visits of each state's actions."""
    home: Ints
    """The most visited state, where a discovery leads."""
    best: Ints
    """The state of highest value among those visited."""
    best_unseen: Ints
    summary: Any
    """One record, whose fields `create` explains."""

    @classmethod
    def create(cls, states: int) -> Self:
        summary = record(
            age=0.0,  # The mean visits of the pairs that were tried.
            random_share=0.5,  # Of the pairs, that can lead to more than one state.
            hidden_reward=0.0,  # From 0 to 1: the sign that a better reward is hidden somewhere.
            hidden_jackpot=0.0,  # With no range given, the sign that one is seldom paid.
            upside=1.0,  # The unit in which such a reward is measured, as a share of the range.
            mean_value=0.0,  # Of a state drawn from `anywhere`.
            variance=0.0,
            unseen=0.0,  # The probability that such a state was never visited.
            best_shortfall=0.0,  # The most by which `best` trails another state, at any stage.
        )
        home, best, best_unseen = (np.zeros(1, np.int64) for _ in range(3))
        return cls(np.zeros(states), home, best, best_unseen, summary)

    @compiled(inline=False)
    def read_counts(self, posterior: HierarchicalPosterior) -> None:
        """Steps in a state with one action are no decisions, and do not add to the age."""
        decisions = most = all_random = 0.0
        for state in range(self.state_visits.size):
            visits, actions, random = count_actions(posterior, state)
            self.state_visits[state] = visits / actions
            all_random += random
            if actions > 1:
                decisions += visits
                if visits > most:
                    self.home[0], most = state, visits
        summary, rewards = self.summary[0], posterior.rewards.fitted[0]
        summary.age = decisions / (rewards.tried + 1)
        summary.random_share = (all_random + 1) / (rewards.tried + 2)
        if posterior.rewards.has_range():
            # No reward has come near the top of the range.
            summary.hidden_reward = (1 - rewards.peak) ** 2
        else:
            # Nearly every step has the best mean reward that was seen.
            lowest, highest, summary.upside = _read_means(posterior)
            share = (rewards.earned - lowest) / max(highest - lowest, _ROUNDING)
            summary.hidden_reward = min(max(share, 0.0), 1.0) ** 2
            summary.hidden_jackpot = _earned_at_the_top(posterior, lowest, highest) ** 2

    @compiled(inline=False)
    def read_values(self, anywhere: Floats, values: Floats) -> None:
        best, best_unseen, mean, variance, unseen = self.home[0], self.home[0], 0.0, 0.0, 0.0
        for state in range(values.size):
            mean += anywhere[state] * values[state]
            if self.state_visits[state] > 0:
                best = state if values[state] > values[best] else best
                continue
            if unseen == 0 or values[state] > values[best_unseen]:
                best_unseen = state
            unseen += anywhere[state]
        for state in range(values.size):
            variance += anywhere[state] * (values[state] - mean) ** 2
        self.best[0], self.best_unseen[0] = best, best_unseen
        self.summary[0].mean_value, self.summary[0].variance = mean, variance
        self.summary[0].unseen = unseen

    def state_dict(self) -> dict[str, Any]:
        last = self.state_visits.size - 1
        states = {"home": self.home, "best": self.best, "best_unseen": self.best_unseen}
        saved = {name: Indexes(state, 0, last) for name, state in states.items()}
        return {**saved, "state_visits": self.state_visits, "summary": self.summary}


@compiled
def count_actions(posterior: HierarchicalPosterior, state: int) -> tuple[float, float, float]:
    """A state's visits, its actions, and how many of them have led to more than one state."""
    visits = actions = random = 0.0
    for action in range(posterior.counts.actions):
        pair = posterior.counts.pair(state, action)
        visits += posterior.counts.visits[pair]
        actions += posterior.available[state, action]
        random += len(posterior.counts.row(pair)) > 1
    return visits, actions, random


@compiled
def _read_means(posterior: HierarchicalPosterior) -> tuple[float, float, float]:
    """The lowest and highest mean reward of a pair, and their typical shortfall from the top.

    That is a geometric mean, in which a few large penalties count for little.
    """
    lowest, highest, logs, below = 1.0, 0.0, 0.0, 0.0
    for pair in range(posterior.counts.visits.size):
        if posterior.counts.visits[pair] > 0:
            mean = posterior.rewards.to_unit(posterior.counts.reward_means[pair])
            lowest, highest = min(lowest, mean), max(highest, mean)
            if mean < 1 - _ROUNDING:
                logs, below = logs + math.log(1 - mean), below + 1
    return lowest, highest, math.exp(logs / max(below, 1.0))


@compiled
def _earned_at_the_top(posterior: HierarchicalPosterior, lowest: float, highest: float) -> float:
    """From 0 to 1: how near the highest mean the earnings come from. Unpaid steps do not count."""
    earned = squares = 0.0
    for pair in range(posterior.counts.visits.size):
        height = posterior.rewards.to_unit(posterior.counts.reward_means[pair]) - lowest
        earned += posterior.counts.visits[pair] * height
        squares += posterior.counts.visits[pair] * height * height
    return min(squares / max(earned * (highest - lowest), _ROUNDING), 1.0)
