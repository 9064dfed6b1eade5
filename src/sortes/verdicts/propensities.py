"""Predicting each arm's propensity from those already logged.

A log holds only the chosen arm's propensity, and the weight of a period must be fixed before its
decisions are made. A poor prediction costs precision and never causes bias.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled

# Propensities are taken to depend on a context once this share of them jump by this factor.
_JUMPY, _JUMP = 0.04, 1.5
_MEMORY = 256
# An arm that has not been chosen in n decisions has a propensity of at most this over n.
_UNSEEN = 4.0
# A period ends when the log has grown by this share, or mispredictions have wasted this share.
_GROWTH, _WASTE = 1 / 16, 1 / 256
# It lasts for at least this share of the log for each arm, which bounds the work of merging.
# Only a waste of this share cuts it shorter.
_LEAST_GROWTH, _URGENT = 1 / 4096, 1 / 32


@compiled
def mismatch(propensity: float, predicted: float) -> float:
    """About how many of an arm's trials a wrong prediction wastes, for each decision."""
    return (propensity - predicted) ** 2 / (propensity + 1e-300)


@compiled
class Propensities(NamedTuple):
    """A row for each stratum: the decisions that had one set of eligible arms."""

    eligible: Bools
    latest: Floats
    """The allocation, as far as the latest decisions show it."""
    chosen_at: Floats
    """How many decisions the stratum had when the arm was last chosen."""
    trials: Floats
    weights: Floats
    squared_weights: Floats
    """Moving averages of the inverse propensity, and of its square."""
    decisions: Floats
    jumps: Floats
    """A moving average of whether a propensity was far from the same arm's last."""
    budget: Floats
    """What the current period may still waste, summed over the arms as shares of their trials."""
    waste: Floats
    """What each decision now takes from the budget."""
    earliest_end: Floats
    latest_end: Floats

    @classmethod
    def create(cls, strata: int, arms: int) -> Self:
        by_arm = (np.zeros((strata, arms)) for _ in range(5))
        return cls(np.zeros((strata, arms), bool), *by_arm, *(np.zeros(strata) for _ in range(6)))

    def record(self, stratum: int, arm: int, propensity: float, n: int) -> bool:
        """Take in `n` decisions that chose this arm. Returns whether to call `reallocate`."""
        latest, trials = self.latest[stratum, arm], self.trials[stratum, arm] + n
        jumped = max(latest, propensity) > _JUMP * min(latest, propensity)
        self.jumps[stratum] += (jumped - min(n, _MEMORY) * self.jumps[stratum]) / _MEMORY
        rate, weight = min(n * max(8 / (trials + 7), 1 / _MEMORY), 1.0), 1 / propensity
        self.weights[stratum, arm] += rate * (weight - self.weights[stratum, arm])
        self.squared_weights[stratum, arm] += rate * (
            weight**2 - self.squared_weights[stratum, arm]
        )
        self.decisions[stratum] += n
        self.latest[stratum, arm], self.trials[stratum, arm] = propensity, trials
        # A group of decisions is mixed in with the other arms' groups, which may yet follow.
        self.chosen_at[stratum, arm] = self.decisions[stratum] + (n - 1) * weight
        steady = self.jumps[stratum] < _JUMPY
        self.budget[stratum] -= steady * n * self.waste[stratum]
        return bool(steady and abs(propensity - latest) > 1e-6 * propensity)

    @compiled(inline=False)
    def reallocate(self, stratum: int, chosen: int, predicted: Floats) -> None:
        """The other arms share what the chosen one leaves.

        An arm that has just lost its traffic is seldom seen, and must not keep its old weight.
        """
        others = waste = 0.0
        for arm in range(predicted.size):
            others += self.latest[stratum, arm] * (arm != chosen)
        factor = max(1 - self.latest[stratum, chosen], 1e-9) / (others + 1e-300)
        for arm in range(predicted.size):
            if arm != chosen and self.latest[stratum, arm] > 0:
                self.latest[stratum, arm] = max(self.latest[stratum, arm] * factor, 1e-12)
            if self.latest[stratum, arm] > 0:
                wasted = mismatch(self.latest[stratum, arm], predicted[arm])
                waste += wasted / (self.trials[stratum, arm] + 1)
        self.budget[stratum] -= waste
        self.waste[stratum] = waste

    def period_is_over(self, stratum: int) -> bool:
        decisions, budget = self.decisions[stratum], self.budget[stratum]
        wasteful = budget <= (0 if decisions >= self.earliest_end[stratum] else -_URGENT)
        return bool(wasteful or decisions >= self.latest_end[stratum])

    @compiled(inline=False)
    def begin_period(self, stratum: int, half_life: float, predicted: Floats) -> None:
        """Fill `predicted`, with 0 for the arms that are not eligible."""
        decisions, arms = self.decisions[stratum], 0
        for arm in range(predicted.size):
            arms += self.eligible[stratum, arm]
        for arm in range(predicted.size):
            if self.latest[stratum, arm] == 0:
                self.latest[stratum, arm] = self.eligible[stratum, arm] / arms
            propensity = self.latest[stratum, arm]
            if self.jumps[stratum] >= _JUMPY and self.trials[stratum, arm] > 0:
                # The harmonic mean over the contexts, which is what sets an estimate's variance.
                propensity = self.weights[stratum, arm] / self.squared_weights[stratum, arm]
            unseen = max(decisions - self.chosen_at[stratum, arm], 0) + 1
            predicted[arm] = min(propensity, _UNSEEN / unseen)
        remembered = min(decisions, 2 * half_life)
        self.budget[stratum] = _WASTE * arms / 2 * (remembered + 1) / (decisions + 1)
        self.waste[stratum] = 0.0
        self.earliest_end[stratum] = decisions + arms * _LEAST_GROWTH * remembered
        self.latest_end[stratum] = decisions + max(_GROWTH * remembered, 4 * arms)
